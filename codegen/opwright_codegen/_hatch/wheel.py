"""Finds the reasons why a finished wheel would not work."""

import fnmatch
import glob
import posixpath
import re
import tempfile
import zipfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from opwright_codegen._definitions.handwritten_files import find_python_files
from opwright_codegen._library_files import LibraryFile, has_tensorflow, library_files
from opwright_codegen._paths import relative_path
from opwright_codegen._settings import Settings

if TYPE_CHECKING:
    from opwright_codegen._checks.compiled.findings import Project

_PACK_IT = 'add it to "packages" or "only-include" in [tool.hatch.build.targets.wheel]'


@dataclass(frozen=True)
class WheelLayout:
    """Where a project's files go in its wheel. `distribution_path` is hatchling's mapping."""

    root: Path
    distribution_path: Callable[[str], str]

    def place(self, path: Path) -> str:
        return Path(self.distribution_path(str(relative_path(path, self.root)))).as_posix()


def own_libraries(settings: Settings) -> list[LibraryFile]:
    """Returns the libraries in the package or the project. Another wheel brings the rest."""
    return [file for file in library_files(settings) if file.is_in_package or file.existing()]


def wheel_problems(
    wheel: str, packages: Sequence[Settings], layout: WheelLayout, warn: Callable[[str], None]
) -> list[str]:
    """Returns a message for each part that is left out, and for each library that does not fit."""
    with zipfile.ZipFile(wheel) as archive:
        problems = list(_omitted_kernels(packages, layout, archive.namelist(), warn))
        problems += _omitted_functions(packages, layout, archive.namelist(), warn)
        if compiled := [each for each in packages if own_libraries(each)]:
            from opwright_codegen._checks.compiled.findings import Project  # It is slow to import.

            with tempfile.TemporaryDirectory() as unpacked:
                archive.extractall(unpacked)
                project = Project(packages)
                for settings in compiled:
                    problems += _library_problems(project, settings, layout, Path(unpacked), warn)
    return list(dict.fromkeys(problems))


def _library_problems(
    project: "Project",
    settings: Settings,
    layout: WheelLayout,
    unpacked: Path,
    warn: Callable[[str], None],
) -> list[str]:
    """Checks the wheel's own copy of each library, which is the one that users will load."""
    copies = {
        file: LibraryFile(unpacked, layout.place(file.path())) for file in own_libraries(settings)
    }
    if omitted := [file for file, copy in copies.items() if not copy.existing()]:
        return [
            f"{file.path()}: the wheel lacks this op library; {_library_remedy(file, layout.root)}"
            for file in omitted
        ]
    if not has_tensorflow() and not all(file.is_per_release for file in copies):
        warn(
            f"{settings.out}: the op library was not compared with the definitions; list"
            ' TensorFlow in the "requires" of [build-system]'
        )
    lines = []
    for finding in project.wheel_findings(settings, list(copies.values())):
        file = Path(finding.location.file).resolve()
        if file.is_relative_to(unpacked.resolve()):
            place = file.relative_to(unpacked.resolve()).as_posix()
            finding = replace(finding, location=replace(finding.location, file=place))
        lines.append(finding.line())
    return lines


def _library_remedy(file: LibraryFile, root: Path) -> str:
    if file.existing():
        return _PACK_IT
    if (root / "PKG-INFO").is_file():
        return (
            "this build starts from an sdist, which has no compiled library, so build from your"
            " own folder with `uv build --wheel`, or compile in a build hook"
        )
    return "compile it first"


def _omitted_functions(
    packages: Sequence[Settings],
    layout: WheelLayout,
    packed: list[str],
    warn: Callable[[str], None],
) -> Iterator[str]:
    """Yields the modules of handwritten functions that are left out of a package that is packed."""
    for settings in packages:
        if f"{layout.place(settings.package_folder())}/__init__.py" not in packed:
            continue
        for file in find_python_files(settings.functions, settings.out, settings.functions_root):
            if layout.place(file.path) not in packed:
                lack = f"{file.path}: the wheel lacks these handwritten functions; {_PACK_IT}"
                if file.module.startswith("."):
                    yield lack
                else:  # Another wheel of the same repository may bring them.
                    warn(lack)


def _omitted_kernels(
    packages: Sequence[Settings],
    layout: WheelLayout,
    packed: list[str],
    warn: Callable[[str], None],
) -> Iterator[str]:
    """Yields the kernel modules that are left out, which hatchling itself does not notice."""
    for settings in packages:
        if settings.kernels and (remedy := _kernels_remedy(settings, layout, packed)):
            lack = f'{settings.out}: the wheel lacks the module "{settings.kernels}"; {remedy}'
            if settings.kernels.startswith("."):
                yield lack
            else:  # Another wheel of the same repository may bring it.
                warn(lack)


def _kernels_remedy(settings: Settings, layout: WheelLayout, packed: list[str]) -> str | None:
    """Returns what to do if the module is left out. One that the project lacks is another's."""
    folder, kernels = settings.package_folder(), settings.kernels or ""
    package = layout.place(folder)
    if f"{package}/__init__.py" not in packed:
        return None
    dots = len(kernels) - len(kernels.lstrip("."))
    stem = "../" * (dots - 1) + re.sub(r"{\w+}", "*", kernels[dots:]).replace(".", "/")
    in_wheel = posixpath.normpath(f"{package}/{stem}") if dots else stem
    if any(fnmatch.filter(packed, f"{in_wheel}{ending}") for ending in (".*", "/*")):
        return None
    roots = [folder] if dots else [layout.root, folder.parent]
    files = f"{stem}.py", f"{stem}/__init__.py"
    if any(glob.glob(file, root_dir=root) for root in roots for file in files):
        return _PACK_IT
    return 'write it, or correct "kernels"' if dots else None
