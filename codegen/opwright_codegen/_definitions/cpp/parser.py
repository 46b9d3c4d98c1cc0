"""Runs libclang in a process of its own, which reads sources and writes a unit for each."""

import contextlib
import faulthandler
import gc
import pickle
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from opwright_codegen._definitions.builder.block import Block
from opwright_codegen._definitions.cpp.account import Account
from opwright_codegen._definitions.cpp.blocks import read_blocks
from opwright_codegen._definitions.cpp.constants import Constants
from opwright_codegen._definitions.cpp.declarations import Consulted
from opwright_codegen._definitions.cpp.headers import Files
from opwright_codegen._definitions.cpp.prelude import ANNOUNCEMENT
from opwright_codegen._definitions.cpp.scope import Scope
from opwright_codegen._definitions.cpp.survey import Survey
from opwright_codegen._definitions.cpp.translation import Translation
from opwright_codegen._definitions.cpp.unit import Command, Unit
from opwright_codegen._diagnostics import Diagnostic, Error

MAX_MEMORY = 2**31

# Errors of other kinds are expected, in code that needs the headers that are missing.
_PREPROCESSOR, _ERROR_DIRECTIVE = ("Lexical or Preprocessor Issue", "User-Defined Issue")
_GRAVE = re.compile("bracket nesting level|version control conflict|UTF-|source file is not")
# The survey deals with macros and headers. A malformed number may be half of a pasted name.
_HARMLESS = re.compile(
    rf"{ANNOUNCEMENT}|function-like macro '\w+' is not defined|'.*' file not found"
    r'|expected "FILENAME"|invalid (digit|suffix)|exponent has no'
)
_QUOTED_NAME = re.compile(r"""['"](\w+)['"]""")


def read_unit(source: Path, content: bytes, command: Command) -> Unit:
    files = Files(source, content, command)
    while True:  # A header that a macro names is known only afterwards.
        version = files.version
        unit = _read(files, command)
        if files.version == version:
            return unit


def _read(files: Files, command: Command) -> Unit:
    translation = Translation(files, command)
    constants = Constants(translation)
    found = list(read_blocks(translation, constants))
    mistakes = [each for each in found if isinstance(each, Diagnostic)]
    # A name that clang missed in a block may be declared in code that it did not read.
    unknown = (Consulted(name) for each in mistakes for name in _QUOTED_NAME.findall(each.message))
    consulted = list(dict.fromkeys([*constants.declarations.consulted, *unknown]))
    scope = Scope(translation, consulted)
    while True:
        survey = Survey(translation, command, scope)
        account = Account(survey, translation, consulted)
        if not scope.widen(account.signs.leading, account.unfollowed):
            break
    doubted = account.doubted_lines
    unreadable = (it for it in mistakes if (it.location.file, it.location.line) not in doubted)
    diagnostics = *_syntax_errors(translation, survey), *unreadable, *account.findings
    blocks = tuple(each for each in found if isinstance(each, Block))
    return Unit(blocks, diagnostics, files.tried)


def _syntax_errors(translation: Translation, survey: Survey) -> Iterator[Diagnostic]:
    """Yields those after which a compiler would stop too, and blocks may have gone unseen."""
    for place, message, category in translation.errors:
        is_grave = category in (_PREPROCESSOR, _ERROR_DIRECTIVE) or _GRAVE.match(message)
        if not is_grave or _HARMLESS.match(message) or place.header not in survey.followed:
            continue
        is_doubtful = (place.header.name, place.location.line) in survey.doubtful_errors
        is_foreign = category == _ERROR_DIRECTIVE and translation.files.is_foreign(place.header)
        if not (is_doubtful or is_foreign):
            yield Diagnostic(place.location, Error.SYNTAX, "", message)


def _limit_memory() -> None:
    if sys.platform == "linux":
        import resource

        with contextlib.suppress(ValueError):  # The limit is lower already.
            resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))


if __name__ == "__main__":
    _limit_memory()
    sys.setrecursionlimit(5000)  # For headers, conditions and macros within each other.
    gc.set_threshold(20_000)
    for source, content, command, seconds in pickle.load(sys.stdin.buffer):
        faulthandler.dump_traceback_later(seconds, exit=True)
        pickle.dump(read_unit(source, content, command), sys.stdout.buffer)
        sys.stdout.buffer.flush()
