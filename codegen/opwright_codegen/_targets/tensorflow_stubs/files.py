"""Renders stubs for the package tensorflow, or for the module of a custom op library."""

from opwright_codegen._diagnostics import GenerationError
from opwright_codegen._output.render import Templates
from opwright_codegen._python.interface import Api
from opwright_codegen._settings import Settings
from opwright_codegen._targets.tensorflow_stubs.stubs import build_stubs


def render_files(api: Api, settings: Settings, templates: Templates, width: int) -> dict[str, str]:
    if api.functions:
        raise GenerationError(
            f"{settings.out}: stubs describe only what TensorFlow makes, so they cannot have"
            ' "functions"; move that key to the table of another package'
        )
    module = settings.package_folder().resolve().name.removesuffix("-stubs")
    is_tensorflow = module == "tensorflow"
    stubs = build_stubs(api.interfaces, not is_tensorflow, width)
    ops = templates.render("tensorflow_stubs/ops.pyi", stubs=stubs)
    if not is_tensorflow:
        return {"__init__.pyi": ops}
    return {"__init__.pyi": templates.render("tensorflow_stubs/tensorflow.pyi"), "raw_ops.pyi": ops}
