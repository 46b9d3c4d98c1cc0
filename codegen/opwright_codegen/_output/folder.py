"""Plans and makes the changes to an output folder. A check shows the plan and does not apply it.

Each file says that opwright wrote it, and under which path. So no list of files can get out of step
with the folder, and neither a user's copy of a file nor another package inside is taken for ours.
"""

import codecs
import contextlib
import difflib
import io
import os
import posixpath
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, permutations
from pathlib import Path

from opwright_codegen._diagnostics import GenerationError, printable
from opwright_codegen._paths import relative_path

_COMMENTS = {".py": "# {}", ".pyi": "# {}", ".typed": "# {}", ".md": "<!-- {} -->"}
_DIFF_LINES = 20


@dataclass(frozen=True)
class Change:
    """Describes a file that differs. `old` is None if it is missing, and `new` if it is stale."""

    path: Path
    old: bytes | None
    new: bytes | None

    def describe(self) -> Iterator[str]:
        state = "missing" if self.old is None else "stale" if self.new is None else "out of date"
        yield f"{self.path.as_posix()} is {state}"
        old, new = ((text or b"").decode(errors="replace") for text in (self.old, self.new))
        diff = islice(difflib.unified_diff(old.split("\n"), new.split("\n"), n=1), 2, None)
        for number, line in enumerate(diff):
            if number == _DIFF_LINES:
                yield "    ..."
                break
            yield "    " + printable(line.removesuffix("\n")[:200])


@dataclass(frozen=True)
class FolderPlan:
    """Lists what a run would do to one folder.

    `foreign` are files in the way that are not ours, and `litter` what a killed run left.

    `names` are all that can be imported from the package, such as "math" and "math/add".
    """

    folder: Path
    files: list[Path]
    changes: list[Change]
    foreign: list[Path]
    litter: list[Path]
    names: frozenset[str]


def plan(
    folder: Path,
    files: Mapping[str, bytes],
    suffixes: Collection[str],
    functions: Collection[str] = (),
) -> FolderPlan:
    """Finds the changes after which `folder` has `files`, and no others of ours with `suffixes`."""
    names = frozenset([*filter(None, map(_import_name, files)), *functions])
    if folder.exists() and not folder.is_dir():
        raise GenerationError(f"{folder} is a file; the output needs a folder of its own")
    changes, litter = [], []
    foreign = set(_obstacles(folder, files))
    for name, content in sorted(files.items()):
        path, new = folder / name, _mark(name) + b"\n" + content
        old = read_checked_out(path) if path.is_file() else None
        if old != new:
            changes.append(Change(path, old, new))
        if old is not None and not _is_ours(name, old):
            foreign.add(path)
    for name in _walk(folder):
        if name in files or not (path := folder / name).is_file():
            continue
        is_linked = path.is_symlink() or (path.parent != folder and path.parent.is_symlink())
        if _is_draft(path):
            litter.append(path)
        elif (
            not is_linked
            and path.suffix in suffixes
            and _is_ours(name, old := read_checked_out(path))
        ):
            changes.append(Change(path, old, None))
        elif _import_name(name) in names:  # One of the two would hide the other.
            foreign.add(path)
    if "__init__.py" in files and (namesake := Path(f"{os.path.abspath(folder)}.py")).is_file():
        foreign.add(relative_path(namesake))
    return FolderPlan(
        folder, [folder / name for name in sorted(files)], changes, sorted(foreign), litter, names
    )


def apply_all(plans: Sequence[FolderPlan]) -> None:
    """Carries out all the plans, or none if anything is in the way."""
    refuse_obstacles(plans)
    for each in plans:
        _apply(each)


def refuse_obstacles(plans: Sequence[FolderPlan]) -> None:
    for outer, inner in permutations(plans, 2):
        _refuse_overlap(outer, inner)
    if foreign := [path for plan in plans for path in plan.foreign]:
        advice = "is in the way, and opwright did not write it; move or delete it"
        raise GenerationError("\n".join(f"{path} {advice}" for path in foreign))


def _refuse_overlap(outer: FolderPlan, inner: FolderPlan) -> None:
    """Raises if one package is within another, at a name that the outer one uses."""
    home, folder = outer.folder.resolve(), inner.folder.resolve()
    if not folder.is_relative_to(home):
        return
    # Not every file system tells capitals from small letters.
    taken = {file.relative_to(outer.folder).as_posix().lower() for file in outer.files}
    for file in inner.files:
        name = (folder.relative_to(home) / file.relative_to(inner.folder)).as_posix()
        if name.lower() in taken or _import_name(name) in outer.names:
            raise GenerationError(
                f"{inner.folder} is within {outer.folder}, which needs that name itself; move one,"
                " or rename the endpoint"
            )


def _import_name(file: str) -> str:
    """Returns the path that imports a file, or "" for the package itself and for other files."""
    module = file.removesuffix(".py").removesuffix("__init__").rstrip("/")
    return module if file.endswith(".py") else ""


def _apply(plan: FolderPlan) -> None:
    # New files come before old ones go, so that the package can be imported throughout.
    for change in plan.changes:
        if change.new is not None:
            try:
                _write(change.path, change.new)
            except GenerationError:
                _remove_empty_folders(plan.folder, change.path)
                raise
    for path in plan.litter + [change.path for change in plan.changes if change.new is None]:
        path.unlink(missing_ok=True)
        _remove_bytecode(path)
        _remove_empty_folders(plan.folder, path)


def _remove_empty_folders(top: Path, file: Path) -> None:
    with contextlib.suppress(OSError):  # It stops at the first folder that is not empty.
        for parent in file.relative_to(top).parents[:-1]:
            (top / parent).rmdir()


def _mark(name: str) -> bytes:
    comment = _COMMENTS[posixpath.splitext(name)[1]]
    return os.fsencode(comment.format(f"Generated by opwright as {name}. Do not edit."))


def _is_ours(name: str, content: bytes) -> bool:
    """Tells whether the first line is the mark. A user's file may quote it anywhere else."""
    return io.BytesIO(content).readline().removeprefix(codecs.BOM_UTF8).rstrip() == _mark(name)


def read_checked_out(path: Path) -> bytes:
    # git may check files out with CRLF, and that is no drift.
    content = path.read_bytes()
    return content.replace(b"\r\n", b"\n") if b"\r" in content else content


def _obstacles(folder: Path, names: Collection[str]) -> Iterator[Path]:
    """Yields links, which may lead elsewhere, and files where folders belong or the reverse."""
    inner = {posixpath.dirname(name) for name in names}
    parents = {parent for name in inner for parent in (Path(name), *Path(name).parents)} - {Path()}
    for name in names:
        if os.path.islink(path := os.path.join(folder, name)) or os.path.isdir(path):
            yield Path(path)
    for parent in parents:
        if (folder / parent).is_symlink() or (folder / parent).is_file():
            yield folder / parent


def _walk(folder: Path) -> Iterator[str]:
    """Yields the paths within a folder. Of a linked folder, only `__init__.py` counts."""
    for parent, folders, names in os.walk(folder):
        links = (name for name in folders if os.path.islink(os.path.join(parent, name)))
        prefix = "".join(f"{part}/" for part in Path(parent).relative_to(folder).parts)
        yield from sorted(prefix + name for name in (*names, *(f"{x}/__init__.py" for x in links)))


def _is_draft(path: Path) -> bool:
    """Tells whether a file was left by a `_write` that was killed."""
    if not path.name.startswith("."):
        return False
    from opwright._doors.files import is_draft

    return is_draft(path)


def _write(path: Path, content: bytes) -> None:
    """Replaces a file so that it is all old or all new, whenever the process dies."""
    from opwright import OpwrightError  # A run that changes nothing need not load NumPy.
    from opwright._doors.files import replacing

    try:
        with replacing(path, sync=False) as file:
            file.write(content)
    except OpwrightError as error:
        raise GenerationError(str(error)) from error
    _remove_bytecode(path)


def _remove_bytecode(path: Path) -> None:
    """Deletes a module's bytecode, which Python trusts if size and time have not changed."""
    bytecode = path.parent / "__pycache__"
    for compiled in bytecode.glob(f"{path.stem}.*.pyc"):
        compiled.unlink(missing_ok=True)
    with contextlib.suppress(OSError):
        bytecode.rmdir()
