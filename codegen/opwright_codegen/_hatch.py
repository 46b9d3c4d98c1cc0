"""The hatchling build hook: `[tool.hatch.build.hooks.opwright]`."""

import glob
import os
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.plugin import hookimpl

from opwright_codegen import GenerationError, generate


class GenerateHook(BuildHookInterface[Any]):
    """Generates in place, which serves wheels, sdists and editable installs alike."""

    PLUGIN_NAME = "opwright"

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        try:
            files = generate(self.root)
        except (GenerationError, OSError) as error:
            raise SystemExit(str(error)) from None  # A traceback would bury the diagnostics.
        # Artifacts are packed even though git ignores them.
        names = (Path(os.path.relpath(file, self.root)).as_posix() for file in files)
        build_data["artifacts"] += [f"/{glob.escape(name)}" for name in names]


@hookimpl
def hatch_register_build_hook() -> type[GenerateHook]:
    return GenerateHook
