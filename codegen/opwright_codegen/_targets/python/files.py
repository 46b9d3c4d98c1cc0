"""Renders a package that runs on opwright's runtime."""

from collections.abc import Sequence
from dataclasses import dataclass

from opwright import abi
from opwright_codegen._output.formatting import SourceTemplates
from opwright_codegen._python.interface import Api
from opwright_codegen._python.literals import string
from opwright_codegen._python.modules import Module
from opwright_codegen._python.package import Package, build_package, kernel_module
from opwright_codegen._python.syntax import call, list_of, tuple_of
from opwright_codegen._settings import Settings
from opwright_codegen._targets.package_files import package_files
from opwright_codegen._targets.python.dialect import DIALECT
from opwright_codegen._targets.python.implement import OpStub, implement_name


@dataclass(frozen=True)
class RegisteredPackage(Package):
    """Adds `registration`, the call that tells the runtime of each module's ops and kernels."""

    registration: str


def render_files(
    api: Api, settings: Settings, templates: SourceTemplates, width: int
) -> dict[str, str]:
    layout = build_package(api, settings, DIALECT, width)
    registration = _registration(layout.modules, settings.kernels)
    package = RegisteredPackage(**vars(layout), registration=registration)
    return package_files(package, templates) | _implement_files(api, package, templates)


def _implement_files(api: Api, package: Package, templates: SourceTemplates) -> dict[str, str]:
    files, every = {}, []
    for module in package.modules:
        stubs = [OpStub(member.interface, module.name) for member in module.members]
        every += stubs
        files[f"_ops/_implement/{module.name}.pyi"] = templates.render(
            "_ops/_implement/module.pyi", module.fingerprint, package=package, stubs=stubs
        )
    name = implement_name(api.interfaces)
    return files | {
        f"{name}.py": templates.render("implement.py", package=package),
        f"{name}.pyi": templates.render("implement.pyi", package=package, stubs=every),
        "_ops/_implement/__init__.pyi": templates.render("_ops/_implement/__init__.pyi"),
    }


def _registration(modules: Sequence[Module], kernels: str | None) -> str:
    families = f"families={list_of(_family(module, kernels) for module in modules)}"
    return call("_abi.register", ["__name__", f"interface={abi.INTERFACE}", families])


def _family(module: Module, kernels: str | None) -> str:
    ops = " ".join(member.interface.op.name for member in module.members)
    items = [f"._ops.{module.name}", kernels and kernel_module(module, kernels), ops]
    return tuple_of([string(item) if item else "None" for item in items])
