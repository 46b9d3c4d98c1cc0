"""Declares what every target provides.

A target's `__init__.py` imports the rest of its folder only when it is asked to work, because a run
that finds nothing changed renders nothing.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

from opwright_codegen._settings import Settings

if TYPE_CHECKING:
    from opwright_codegen._definitions.model import Attr
    from opwright_codegen._output.formatting import SourceTemplates
    from opwright_codegen._python.dialect import Dialect
    from opwright_codegen._python.interface import Api


class Target(ABC):
    """Generates packages for one value of the setting `target`."""

    has_numpy_kernels = False
    """Whether the package runs on kernels that are registered with opwright."""

    @abstractmethod
    def dialect(self) -> Dialect:
        """Returns how a wrapper is annotated and calls its op. The reference shows the same."""

    @abstractmethod
    def render(
        self, api: Api, settings: Settings, templates: SourceTemplates, width: int
    ) -> dict[str, str]:
        """Returns the text of each file, by its path in the package."""

    @abstractmethod
    def dtype_of_constant(self, value: object, attr: Attr, position: int) -> str:
        """Returns the dtype that a Python value gets in an input whose type is `attr`.

        It may be one that the attr forbids. `position` is the value's place in a list of types.
        """

    def function_paths(self, api: Api) -> list[str]:
        """Returns the paths, such as "math/add", at which a user's module would hide a function."""
        return ["/".join(path) for path in api.paths]
