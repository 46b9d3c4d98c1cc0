"""The target `tensorflow-stubs`: types for the wrappers that TensorFlow makes itself."""

from __future__ import annotations

from typing import TYPE_CHECKING

from opwright_codegen._settings import Settings
from opwright_codegen._targets.tensorflow import TensorFlowTarget

if TYPE_CHECKING:
    from opwright_codegen._output.formatting import SourceTemplates
    from opwright_codegen._python.interface import Api


class StubsTarget(TensorFlowTarget):
    """Types calls as a package for TensorFlow does, and writes only stubs."""

    def render(
        self, api: Api, settings: Settings, templates: SourceTemplates, width: int
    ) -> dict[str, str]:
        from opwright_codegen._targets.tensorflow_stubs.files import render_files

        return render_files(api, settings, templates, width)

    def function_paths(self, api: Api) -> list[str]:
        return []
