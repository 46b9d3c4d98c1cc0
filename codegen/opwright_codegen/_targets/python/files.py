"""Renders a package that runs on opwright's runtime."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from opwright import abi
from opwright_codegen._output.render import Templates
from opwright_codegen._python.interface import Api
from opwright_codegen._python.literals import string
from opwright_codegen._python.package import Package, build_package, kernel_module
from opwright_codegen._python.syntax import call, list_of, tuple_of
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
    registration = _registration(layout.modules, settings.kernels)
    package = RegisteredPackage(**vars(layout), registration=registration)
    return package_files(package, templates) | _implement_files(api, package, templates)


def _implement_files(api: Api, package: Package, templates: Templates) -> dict[str, str]:
    def render(template: str, **context: object) -> str:
        return templates.render(template, package=package, **context)

    name, parts = implement_name(api.interfaces), op_stubs(package.modules)
    files = {
        f"{name}.py": render("implement.py"),
        f"{name}.pyi": render("implement.pyi", stubs=list(chain(*parts.values()))),
        "_ops/_implement/__init__.pyi": render("_ops/_implement/__init__.pyi"),
    }
    for module, stubs in parts.items():
        files[f"_ops/_implement/{module}.pyi"] = render("_ops/_implement/module.pyi", stubs=stubs)
    return files


def _registration(modules: Sequence[Module], kernels: str | None) -> str:
    families = f"families={list_of(_family(module, kernels) for module in modules)}"
    return call("_abi.register", ["__name__", f"interface={abi.INTERFACE}", families])


def _family(module: Module, kernels: str | None) -> str:
    ops = " ".join(wrapper.interface.op.name for wrapper in module.wrappers)
    items = [f"._ops.{module.name}", kernels and kernel_module(module, kernels), ops]
    return tuple_of([string(item) if item else "None" for item in items])
