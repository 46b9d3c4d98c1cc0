"""The hatchling build hook: `[tool.hatch.build.hooks.opwright]`."""

import atexit
import contextlib
import os
import tempfile
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.builders.wheel import WheelBuilder
from hatchling.plugin import hookimpl

from opwright_codegen._config import PYPROJECT, read_config
from opwright_codegen._diagnostics import GenerationError
from opwright_codegen._hatch.committed import is_committed, restoring
from opwright_codegen._hatch.wheel import WheelLayout, own_libraries, wheel_problems
from opwright_codegen._library_files import RECORD_SUFFIX, LibraryFile, as_glob, has_tensorflow
from opwright_codegen._output.folder import apply_all
from opwright_codegen._paths import relative_path
from opwright_codegen._pipeline import plan_package
from opwright_codegen._settings import Settings


class GenerateHook(BuildHookInterface[Any]):
    """Generates the packages in place, which serves wheels, sdists and editable installs alike."""

    PLUGIN_NAME = "opwright"

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        with _without_traceback():
            patterns = list(map(self._pattern, self._generate(is_editable=version == "editable")))
            libraries = [file for each in self._packages for file in own_libraries(each)]
            if self.target_name == "wheel" and libraries:
                # They need not exist yet, since another hook may compile them after this one.
                patterns += (self._pattern(file.path()) for file in libraries)
                self._tag_for_platform(build_data)
                if version == "standard":
                    build_data["force_include"] |= self._release_records(libraries)
        build_data["artifacts"] += patterns  # Artifacts are packed even though git ignores them.

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        """Checks the finished wheel, because any other hook may have built or added a library."""
        with self._cleanup, _without_traceback():
            if (self.target_name, version) != ("wheel", "standard"):
                return
            warn = self.app.display_warning
            try:
                if problems := wheel_problems(artifact_path, self._packages, self._layout, warn):
                    raise GenerationError("\n".join(problems))
            except BaseException:
                os.remove(artifact_path)
                raise

    @cached_property
    def _packages(self) -> list[Settings]:
        return read_config(Path(self.root, PYPROJECT))

    @cached_property
    def _layout(self) -> WheelLayout:
        return WheelLayout(Path(self.root), self.build_config.get_distribution_path)

    @cached_property
    def _cleanup(self) -> contextlib.ExitStack:
        """What to undo after the build. hatchling does not call `finalize` if the build fails."""
        stack = contextlib.ExitStack()
        atexit.register(stack.close)
        return stack

    def _generate(self, is_editable: bool) -> list[Path]:
        """Returns all generated files. A package that git holds ends up as it was before.

        If a build brought that up to date, `uv run opwright generate --check` could never fail.
        """
        plans = [plan_package(settings) for settings in self._packages]
        committed = [plan for plan in plans if plan.changes and is_committed(plan)]
        for plan in committed:
            self.app.display_warning(f"{plan.folder} is out of date; run `opwright generate`")
            if not is_editable:
                self._cleanup.enter_context(restoring(plan))
        apply_all([plan for plan in plans if not (is_editable and plan in committed)])
        return [file for plan in plans for file in plan.files]

    def _pattern(self, file: Path) -> str:
        return "/" + as_glob(relative_path(file, self.root).as_posix())

    def _tag_for_platform(self, build_data: dict[str, Any]) -> None:
        # An op library links to TensorFlow and not to Python, so any Python can use it.
        platform = WheelBuilder(self.root).get_best_matching_tag().rpartition("-")[2]
        build_data["pure_python"] = False
        if not build_data["infer_tag"]:
            build_data.setdefault("tag", f"py3-none-{platform}")

    def _release_records(self, libraries: list[LibraryFile]) -> dict[str, str]:
        """Writes down the release that `finalize` will check the libraries against.

        Returns each record's place in the wheel, by its file. A library that has the release in
        its name needs none.
        """
        places = {self._layout.place(file.path()) for file in libraries if not file.is_per_release}
        if not (places and has_tensorflow()):
            return {}
        from opwright_codegen._probe.questions import TensorFlow  # It is slow to import.

        with TensorFlow() as tensorflow:
            release = tensorflow.release
        folder = self._cleanup.enter_context(tempfile.TemporaryDirectory())
        records = {}
        for number, place in enumerate(sorted(places)):
            record = Path(folder, str(number))
            record.write_bytes(f"{release}\n".encode())
            records[str(record)] = place + RECORD_SUFFIX
        return records


@contextlib.contextmanager
def _without_traceback() -> Iterator[None]:
    """Ends the build with just the message, which a traceback would bury."""
    try:
        yield
    except (GenerationError, OSError) as error:
        raise SystemExit(str(error)) from None


@hookimpl
def hatch_register_build_hook() -> type[GenerateHook]:
    return GenerateHook
