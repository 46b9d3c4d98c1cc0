"""Renders stubs for the package tensorflow, or for the module of a custom op library."""

from opwright_codegen._diagnostics import GenerationError
from opwright_codegen._output.final_text import UNFORMATTED
from opwright_codegen._output.formatting import SourceTemplates
from opwright_codegen._python.interface import Api
from opwright_codegen._settings import Settings
from opwright_codegen._targets.tensorflow.files import abi_files
from opwright_codegen._targets.tensorflow_stubs.stubs import StubScope, library_stubs, raw_ops_stubs


def render_files(
    api: Api, settings: Settings, templates: SourceTemplates, width: int
) -> dict[str, str]:
    if api.functions:
        raise GenerationError(
            f"{settings.out}: stubs describe only what TensorFlow makes, so they cannot have"
            ' "functions"; move that key to the table of another package'
        )
    module = settings.package_folder().resolve().name.removesuffix("-stubs")
    is_tensorflow = module == "tensorflow"
    build = raw_ops_stubs if is_tensorflow else library_stubs
    scope = StubScope()
    stubs = build((each.op for each in api.interfaces), scope, width)
    text = templates.render("tensorflow_stubs/preamble.pyi", type_variables=scope.type_variables)
    text += templates.render("tensorflow_stubs/ops.pyi", stubs=stubs)
    files = abi_files("*.pyi") | {"_abi/__init__.pyi": UNFORMATTED}
    if not is_tensorflow:
        return files | {"__init__.pyi": text}
    top = templates.render("tensorflow_stubs/tensorflow.pyi")
    return files | {"__init__.pyi": top, "raw_ops.pyi": text}
