"""The target `python`: wrappers that run on opwright's runtime."""

from __future__ import annotations

from typing import TYPE_CHECKING

from opwright_codegen._settings import Settings
from opwright_codegen._targets.target import Target

if TYPE_CHECKING:
    from opwright_codegen._definitions.model import Attr
    from opwright_codegen._output.formatting import SourceTemplates
    from opwright_codegen._python.dialect import Dialect
    from opwright_codegen._python.interface import Api


class PythonTarget(Target):
    has_numpy_kernels = True

    def dialect(self) -> Dialect:
        from opwright_codegen._targets.python.dialect import DIALECT

        return DIALECT

    def dtype_of_constant(self, value: object, attr: Attr, position: int) -> str:
        from opwright_codegen._targets.python.constants import dtype_of_constant

        return dtype_of_constant(value, attr, position)

    def render(
        self, api: Api, settings: Settings, templates: SourceTemplates, width: int
    ) -> dict[str, str]:
        from opwright_codegen._targets.python.files import render_files

        return render_files(api, settings, templates, width)
