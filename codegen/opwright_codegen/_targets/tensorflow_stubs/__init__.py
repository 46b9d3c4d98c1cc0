"""The target `tensorflow-stubs`: types for the wrappers that TensorFlow makes itself."""

from __future__ import annotations

from typing import TYPE_CHECKING

from opwright_codegen._settings import Settings
from opwright_codegen._targets.target import Target

if TYPE_CHECKING:
    from opwright_codegen._definitions.model import Attr
    from opwright_codegen._output.formatting import SourceTemplates
    from opwright_codegen._python.dialect import Dialect
    from opwright_codegen._python.interface import Api


class StubsTarget(Target):
    def dialect(self) -> Dialect:
        from opwright_codegen._targets.tensorflow.dialect import DIALECT

        return DIALECT

    def dtype_of_constant(self, value: object, attr: Attr, position: int) -> str:
        from opwright_codegen._targets.tensorflow.constants import dtype_of_constant

        return dtype_of_constant(value, attr)

    def render(
        self, api: Api, settings: Settings, templates: SourceTemplates, width: int
    ) -> dict[str, str]:
        from opwright_codegen._targets.tensorflow_stubs.files import render_files

        return render_files(api, settings, templates, width)

    def function_paths(self, api: Api) -> list[str]:
        return []
