"""Renders a package that runs on opwright's runtime."""

from collections.abc import Sequence
from dataclasses import dataclass

from opwright import abi
from opwright_codegen._output.render import Templates
from opwright_codegen._python.interface import Api
from opwright_codegen._python.layout import Brackets
from opwright_codegen._python.literals import string
from opwright_codegen._python.package import Package, build_package, kernel_module
from opwright_codegen._python.wrappers import Module
from opwright_codegen._settings import Settings
from opwright_codegen._targets.package_files import package_files
from opwright_codegen._targets.python.dialect import DIALECT
from opwright_codegen._targets.python.implement import implement_name, op_stubs


@dataclass(frozen=True)
class RegisteredPackage(Package):
    """`registration` is the call that tells the runtime of each module's ops and kernels."""

    registration: str


def render_files(api: Api, settings: Settings, templates: Templates, width: int) -> dict[str, str]:
    layout = build_package(api, settings, DIALECT, width)
    registration = _registration(layout.modules, settings.kernels).lay_out(width)
    package = RegisteredPackage(**vars(layout), registration=registration)
    name, stubs = implement_name(api.interfaces), op_stubs(api.interfaces, width)
    return package_files(package, templates) | {
        f"{name}.py": templates.render("implement.py", package=package),
        f"{name}.pyi": templates.render("implement.pyi", package=package, stubs=stubs),
    }


def _registration(modules: Sequence[Module], kernels: str | None) -> Brackets:
    families = Brackets("families=[", [_family(module, kernels) for module in modules], "]")
    return Brackets("_abi.register(", ["__name__", f"interface={abi.INTERFACE}", families])


def _family(module: Module, kernels: str | None) -> Brackets:
    ops = " ".join(wrapper.interface.op.name for wrapper in module.wrappers)
    items = [f"._ops.{module.name}", kernels and kernel_module(module, kernels), ops]
    return Brackets.tuple_of([string(item) if item else "None" for item in items])
