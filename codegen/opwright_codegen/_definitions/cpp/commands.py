"""Works out how each source is compiled, from the user's flags and a compilation database."""

import json
import os
import re
import shlex
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from opwright_codegen._definitions.cpp.unit import Command, Flags, content_digest
from opwright_codegen._diagnostics import GenerationError
from opwright_codegen._paths import relative_path

# In the order in which a compiler searches them.
_FOLDERS = ("-I", "-isystem", "-idirafter")
_SYNONYMS = {
    "--define-macro": "-D",
    "--undefine-macro": "-U",
    "--include-directory": "-I",
    "--include": "-include",
    "-imacros": "-include",
    "--system-include": "-isystem",
    "--pre-include": "-include",
    "-external:I": "-isystem",
    "-imsvc": "-isystem",
    "-FI": "-include",
    "--options-file": "@",
}
# These take a value that is of no interest, or only begin like an option that is.
_SKIPPED = ("-o", "-MF", "-MT", "-MQ", "-include-pch", "-isysroot", "-Xlinker")
_PASSING_ON = ("-Xclang", "-Xpreprocessor", "-Xcompiler")
_OPTIONS = sorted(("-D", "-U", "-iquote", "-include", "@", *_FOLDERS, *_SYNONYMS), key=len)[::-1]
_STANDARD = re.compile(r"--?std[=:](?:c|gnu)\+\+(\w+)")
_STANDARDS = {"1z": "17", "2a": "20", "2b": "23", "2c": "26", "1y": "14", "0x": "11"}
# These are parsed as C++17, which the prelude needs.
_EARLY_STANDARDS = {"11": "201103L", "14": "201402L"}
_WINDOWS_WORD = re.compile(r'(?:\\+"|"(?:\\+"|[^"])*"|[^\s"])+')
_MAX_RESPONSE_FILES = 100


class _Entry(NamedTuple):
    directory: Path
    arguments: str | list[str]


def given_command(flags: Flags, command: Command | None = None) -> Command:
    """Returns the user's flags as a command, or laid over one from a database."""
    command = command or Command()
    macros = *(f"-D{each}" for each in flags.defines), *(f"-U{each}" for each in flags.undefines)
    folders = flags.include_dirs + command.include_dirs
    return replace(command, macros=command.macros + macros, include_dirs=folders)


class Database:
    """A `compile_commands.json`. `read` has the digest of each file that it was taken from."""

    def __init__(self, path: Path) -> None:
        self.path = path / "compile_commands.json" if path.is_dir() else path
        self.read: dict[str, bytes] = {}
        self._entries: defaultdict[Path, list[_Entry]] = defaultdict(list)
        try:
            entries = json.loads(self._text(self.path))
        except (ValueError, RecursionError) as error:
            raise GenerationError(f"{self.path}: this is not valid JSON: {error}") from None
        if not isinstance(entries, list):
            raise GenerationError(f"{self.path}: a compilation database is a list of entries")
        for number, entry in enumerate(entries, 1):
            self._add(number, entry)

    def commands(self, source: Path) -> tuple[Command, ...]:
        """Returns the distinct ways in which the build compiles a source, which may be none."""
        entries = self._entries.get(source.resolve(), [])
        return tuple(dict.fromkeys(map(self._command, entries)))

    def nearest_commands(self, source: Path) -> tuple[Command, ...]:
        """Returns a neighbour's, for a source that is gone. They leave its other macros open."""
        folders = set(source.resolve().parents)
        nearest = max(self._entries, key=lambda it: len(folders & {*it.parents}), default=None)
        commands = self.commands(nearest) if nearest else (Command(),)
        return tuple(replace(each, is_complete=False) for each in commands)

    def _add(self, number: int, entry: object) -> None:
        match entry:
            case {"directory": str(directory), "file": str(file), **rest}:
                arguments: Any = rest.get("arguments") or rest.get("command")
                texts = directory, file, *_as_list(arguments)
                if arguments and all(isinstance(each, str) and "\0" not in each for each in texts):
                    folder = self.path.parent / _as_path(directory)
                    source = (folder / _as_path(file)).resolve()
                    self._entries[source].append(_Entry(folder, arguments))
                    return
        raise GenerationError(
            f'{self.path}: entry {number} needs the strings "directory" and "file", and either'
            ' "command" or a list of "arguments"'
        )

    def _command(self, entry: _Entry) -> Command:
        values: defaultdict[str, list[str]] = defaultdict(list)
        macros = []
        for option, value in self._options(entry):
            values[option].append(value)
            if option in ("-D", "-U"):
                macros.append(option + os.fsdecode(value.encode(errors="surrogateescape")))

        def folders(*options: str) -> tuple[Path, ...]:
            paths = (entry.directory / _as_path(it) for each in options for it in values[each])
            return tuple(dict.fromkeys(relative_path(path.resolve()) for path in paths))

        # A folder that is named both ways counts as one of the system's.
        system = folders(*_FOLDERS[1:])
        standard = ["17", *values["-std"]][-1]
        standard = _STANDARDS.get(standard, standard)
        if standard in _EARLY_STANDARDS:
            macros.insert(0, f"-D__cplusplus={_EARLY_STANDARDS[standard]}")
        return Command(
            macros=tuple(macros),
            include_dirs=(*(each for each in folders("-I") if each not in system), *system),
            quote_dirs=folders("-iquote"),
            forced_includes=tuple(str(_as_path(each)) for each in values["-include"]),
            directory=relative_path(entry.directory.resolve()) if values["-include"] else Path(),
            standard=standard,
            is_complete=True,
        )

    def _options(self, entry: _Entry) -> Iterator[tuple[str, str]]:
        """Yields each option that bears on preprocessing, with its value."""
        arguments = entry.arguments
        words = self._split(arguments) if isinstance(arguments, str) else arguments
        takes_slashes = any(re.search(r"(^|[-/\\])cl(\.exe)?$", each) for each in words[:2])
        todo = [each for each in reversed(words[1:]) if each not in _PASSING_ON]
        opened = 0
        while todo:
            word = todo.pop()
            word = f"-{word[1:]}" if takes_slashes and re.match(r"/(?!Users/)", word) else word
            if word in _SKIPPED:
                del todo[-1:]
            elif word.startswith(("-Wp,", "-Xcompiler=")):
                todo += reversed(re.split(",", word.partition("," if word[1] == "W" else "=")[2]))
            elif standard := _STANDARD.fullmatch(word):
                yield "-std", standard[1]
            elif option := next(filter(word.startswith, _OPTIONS), None):
                value = word[len(option) :].removeprefix("=") or (todo.pop() if todo else "")
                if (option := _SYNONYMS.get(option, option)) != "@":
                    yield option, value
                elif (opened := opened + 1) > _MAX_RESPONSE_FILES:
                    raise GenerationError(f"{self.path}: the file of options {value} names itself")
                else:
                    todo += reversed(self._split(self._text(entry.directory / _as_path(value))))

    def _split(self, command: str) -> list[str]:
        if os.name == "nt":  # There a backslash is special only before a quote.
            words = _WINDOWS_WORD.findall(command)
            return [re.sub(r'\\(")|"', r"\1", word) for word in words]
        try:
            return shlex.split(command)
        except ValueError as error:
            raise GenerationError(f"{self.path}: a command cannot be split: {error}") from None

    def _text(self, path: Path) -> str:
        if not path.is_file():
            raise GenerationError(f"{path}: there is no such file; let the build write it first")
        content = path.read_bytes()
        self.read[path.as_posix()] = content_digest(content)
        try:
            return content.decode("utf-8-sig")
        except UnicodeDecodeError:
            raise GenerationError(f"{path}: this is not UTF-8; save it as UTF-8") from None


def _as_list(arguments: object) -> list[object]:
    return arguments if isinstance(arguments, list) else [arguments]


def _as_path(text: str) -> Path:
    """Makes a path of the database's text, which is UTF-8 whatever the locale says."""
    return Path(os.fsdecode(text.encode(errors="surrogateescape")))
