"""Loads compiled op libraries into TensorFlow, and explains why one does not load."""

# TensorFlow ships no types, and the stubs that some users have leave out its inner modules.
# mypy: disable-error-code="import-untyped, import-not-found, attr-defined"
# pyright: reportMissingImports=false, reportMissingModuleSource=false
# pyright: reportAttributeAccessIssue=false

from __future__ import annotations

import ctypes
import glob
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import tensorflow as tf

RELEASE = ".".join(tf.__version__.split(".")[:2])
_ANY_RELEASE = "{tensorflow}"
_RECORD = ".release"
_MISSING_SYMBOL = re.compile(r"(?:undefined symbol: |[Ss]ymbol not found[^_]*_)(\w+)")


def load_libraries(package: str, folders: Sequence[str], names: Iterable[str]) -> None:
    """Loads a package's libraries, each in its form for the running release of TensorFlow.

    `folders` is the package's `__path__`, which an editable install may make longer than one.
    """
    for name in names:
        places = [Path(folder, name.replace(_ANY_RELEASE, RELEASE)) for folder in folders]
        path = next(filter(Path.is_file, places), None)
        if path is None:
            raise ImportError(f"{package}: {_absence(folders, name, places[0])}")
        try:
            tf.load_library(str(path))
        except tf.errors.OpError as error:
            reason = explain_failure(path, error, is_for_this_release=_ANY_RELEASE in name)
            raise ImportError(f"{package}: the op library {path} {reason}") from None


def explain_failure(path: Path, error: tf.errors.OpError, is_for_this_release: bool) -> str:
    """Returns the end of a sentence that says why a library did not load, and what to do."""
    if isinstance(error, tf.errors.AlreadyExistsError):
        return (
            "defines an op that TensorFlow already has, perhaps from another copy of the library: "
            f"{error.message}"
        )
    built_for = RELEASE if is_for_this_release else _recorded_release(path)
    running = f"TensorFlow {tf.__version__}"
    if built_for not in (None, RELEASE):
        return (
            f"was built for TensorFlow {built_for}, and does not load into {running}; install "
            f"TensorFlow {built_for}, or build the library for {RELEASE}: {error.message}"
        )
    symbol = _MISSING_SYMBOL.search(error.message)
    if symbol is None:
        known = f"was built for {built_for}, but " if built_for else ""
        return f"{known}does not load into {running}: {error.message}"
    for provider in Path(tf.sysconfig.get_lib()).glob("libtensorflow_cc.*"):
        if hasattr(ctypes.CDLL(str(provider)), symbol[1]):
            return (
                f"needs the symbol {symbol[1]}, which {running} has in {provider.name}; "
                f"link the library to that file too, on Linux with -l:{provider.name}"
            )
    doubt = "" if built_for else ", or check that it was compiled with this TensorFlow's flags"
    return (
        f"needs the symbol {symbol[1]}, which neither it nor {running} defines; "
        f"link the source or library that has it{doubt}"
    )


def _recorded_release(path: Path) -> str | None:
    """Returns the release against which the wheel's build checked a library, if it did."""
    record = path.with_name(path.name + _RECORD)
    return record.read_text("utf-8").strip() if record.is_file() else None


def _absence(folders: Sequence[str], name: str, wanted: Path) -> str:
    releases = _releases_present(folders, name) if _ANY_RELEASE in name else []
    if not releases:
        return f"the op library {wanted} is missing; build it, or install the package again"
    return (
        f"this is TensorFlow {RELEASE}, but the package has its op library only for TensorFlow "
        f"{', '.join(releases)}; install one of those, or build the library for {RELEASE}"
    )


def _releases_present(folders: Sequence[str], name: str) -> list[str]:
    parts = Path(name).as_posix().split(_ANY_RELEASE)
    pattern = re.compile(r"(\d+)\.(\d+)".join(map(re.escape, parts)) + r"\Z")
    wildcard = "*".join(map(glob.escape, parts))
    files = (file for folder in folders for file in Path(folder).glob(wildcard))
    matches = filter(None, (pattern.search(file.as_posix()) for file in files))
    numbers = {(int(match[1]), int(match[2])) for match in matches}
    return [f"{major}.{minor}" for major, minor in sorted(numbers)]
