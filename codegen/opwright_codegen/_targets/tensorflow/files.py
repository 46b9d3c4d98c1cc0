"""Renders a package that runs on TensorFlow."""

from dataclasses import dataclass
from pathlib import Path

from opwright_codegen._diagnostics import GenerationError, quoted
from opwright_codegen._output.final_text import UNFORMATTED
from opwright_codegen._output.formatting import SourceTemplates
from opwright_codegen._python.interface import Api
from opwright_codegen._python.names import KEYWORDS, Namer
from opwright_codegen._python.package import Package, build_package, kernel_module
from opwright_codegen._settings import Settings
from opwright_codegen._targets.package_files import package_files
from opwright_codegen._targets.tensorflow.dialect import DIALECT

_ABI = Path(__file__).with_name("_abi")


@dataclass(frozen=True)
class TensorFlowPackage(Package):
    """`kernel_imports` are the statements that import the modules which register gradients."""

    kernel_imports: list[str]


def render_files(
    api: Api, settings: Settings, templates: SourceTemplates, width: int
) -> dict[str, str]:
    layout = build_package(api, settings, DIALECT, width)
    kernel_imports = _kernel_imports(layout, settings.kernels) if settings.kernels else []
    package = TensorFlowPackage(**vars(layout), kernel_imports=kernel_imports)
    return package_files(package, templates, "tensorflow/") | abi_files("*.py") | abi_files("*.pyi")


def abi_files(pattern: str) -> dict[str, str]:
    """Copies files of the package's runtime, which keep their layout at any line length."""
    return {
        f"_abi/{path.name}": UNFORMATTED + path.read_text("utf-8")
        for path in sorted(_ABI.glob(pattern))
    }


def _kernel_imports(package: Package, kernels: str) -> list[str]:
    """Returns import statements that bind only private names."""
    namer = Namer([*package.root.submodules, *package.root.functions])
    modules = sorted({kernel_module(each, kernels) for each in package.modules})
    return [_import(name, namer.claim_numbered("_gradients")) for name in modules]


def _import(module: str, alias: str) -> str:
    *parents, name = parts = module.lstrip(".").split(".")
    if not all(part.isidentifier() and part not in KEYWORDS for part in parts):
        raise GenerationError(
            f'"kernels" names {quoted(module)}, which Python cannot import; rename the module'
        )
    if not module.startswith("."):
        return f"import {module} as {alias}"
    dots = module.removesuffix(".".join(parts))
    return f"from {dots}{'.'.join(parents)} import {name} as {alias}"
