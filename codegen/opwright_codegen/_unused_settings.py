"""Finds entries of the config that have no effect, which are most likely misspelt."""

import fnmatch
from collections.abc import Iterator, Set
from pathlib import Path

from opwright_codegen._definitions.files import files_at
from opwright_codegen._definitions.places import advance
from opwright_codegen._diagnostics import (
    Advice,
    Diagnostic,
    GraphBreak,
    Location,
    PythonBreak,
    quoted,
    suggestion,
)
from opwright_codegen._paths import files_below, relative_path
from opwright_codegen._settings import Settings

_PACKAGED_TEMPLATES = Path(__file__).parent / "templates"


def unused_settings(settings: Settings, ops: Set[str] | None) -> Iterator[Diagnostic]:
    """Yields a warning for each folder, pattern and template that has no effect.

    `ops` are the names of all that are defined, or None if some could not be read.
    """
    if settings.config is None:
        return
    found = [*_empty_folders(settings, settings.config), *_unmatched_patterns(settings, ops)]
    text = settings.config.read_text("utf-8-sig") if found else ""
    start = Location(settings.config.as_posix(), 1, 1)
    for written, message in found:
        offsets = (text.find(f"{quote}{written}{quote}") for quote in "\"'")
        before = text[: next((offset for offset in offsets if offset >= 0), 0)]
        yield Diagnostic(advance(start, before), Advice.UNUSED_SETTING, "", message)
    if settings.templates:
        yield from _unused_templates(settings.templates)


def _unmatched_patterns(settings: Settings, ops: Set[str] | None) -> Iterator[tuple[str, str]]:
    for key, written in settings.own_patterns if ops is not None else ():
        code, _, pattern = written.partition(":") if key == "ignore" else ("", "", written)
        # A breaking change may be accepted for an op that is gone.
        if not pattern or code in (*GraphBreak, *PythonBreak):
            continue
        if not any(fnmatch.fnmatchcase(op, pattern) for op in ops or ()):
            hint = suggestion(pattern, ops or ()) or "; correct it, or remove it"
            yield written, f"{quoted(pattern)} in {quoted(key)} matches no op{hint}"


def _empty_folders(settings: Settings, config: Path) -> Iterator[tuple[str, str]]:
    for folder in filter(Path.is_dir, (*settings.ops, *settings.api_defs)):
        # An empty one may just be waiting for its first file.
        if not files_at(folder) and any(not each.name.startswith(".") for each in folder.iterdir()):
            written = relative_path(folder, config.parent).as_posix()
            yield written, (
                f"the folder {quoted(written)} has no *.pbtxt or *.pb file directly in it; for"
                " subfolders or other endings, give a glob"
            )


def _unused_templates(folder: Path) -> Iterator[Diagnostic]:
    known = [
        file.relative_to(_PACKAGED_TEMPLATES).as_posix()
        for file in files_below(_PACKAGED_TEMPLATES)
    ]
    files = [file for file in files_below(folder) if not file.name.startswith(".")]
    everything = b"".join(file.read_bytes() for file in files)
    for file in files:
        name = file.relative_to(folder).as_posix()
        is_template = file.suffix == ".jinja" or f"{name}.jinja" in known
        if is_template and name not in known and bytes(Path(file.name)) not in everything:
            message = f"no template has this name or includes it{suggestion(name, known)}"
            yield Diagnostic(Location(file.as_posix()), Advice.UNUSED_SETTING, "", message)
