"""Reads OpDefs and ApiDefs from text and binary files."""

import io
import re
import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import TypeVar

from google.protobuf import text_format
from google.protobuf.message import DecodeError, Message

from opwright import _proto
from opwright_codegen._cache import Cache
from opwright_codegen._definitions.files import File
from opwright_codegen._definitions.kinds import Kind, kind_of
from opwright_codegen._definitions.places import Entry, Origin, advance
from opwright_codegen._definitions.shared_parts import parse_by_parts
from opwright_codegen._definitions.text import TextError, entries, with_sound_escapes
from opwright_codegen._diagnostics import Diagnostic, Error, Location, quoted, suggestion

Container = TypeVar("Container", _proto.OpList, _proto.ApiDefs)

_OP_NAME = re.compile(r"""\bop\s*:?\s*\{\s*(?:graph_op_)?name\s*:\s*["']([\w>]+)["']""")
_UNKNOWN_NAME = re.compile(r'type "opwright\.([\w.]+)" has no (field|value) named "?(\w+)')

_HINTS = {
    "[\\u2018-\\u201f]": '; use straight quotes, "like these"',
    r"got [<=>]\.": "; is this left over from a merge conflict?",
    r"got /\.": "; a comment begins with #",
    "Expected string but found": "; put the text in quotes",
}
_MISPLACED = {
    ("OpDef", "op"): '; is a "}" missing above?',
    ("ApiDef", "op"): '; is a "}" missing above?',
    ("OpDef", "graph_op_name"): "; a file of ApiDefs belongs under api-defs, not ops",
    ("ApiDef", "name"): '; an ApiDef says "graph_op_name", and OpDefs belong under ops',
    ("OpList", "name"): "; put each definition within op { ... }",
    ("ApiDefs", "graph_op_name"): "; put each definition within op { ... }",
}


@dataclass
class Reader:
    cache: Cache
    diagnostics: list[Diagnostic] = field(default_factory=list)

    def op_defs(self, files: Iterable[File]) -> Iterator[tuple[_proto.OpDef, Origin, File]]:
        for op_list, entry, file in self._read(files, _proto.OpList):
            for index, op_def in enumerate(op_list.op):
                yield op_def, Origin(entry).at("op", index), file

    def api_defs(self, files: Iterable[File]) -> Iterator[tuple[_proto.ApiDef, Origin]]:
        for api_defs, entry, _ in self._read(files, _proto.ApiDefs):
            for index, api_def in enumerate(api_defs.op):
                yield api_def, Origin(entry).at("op", index)

    def _read(
        self, files: Iterable[File], kind: type[Container]
    ) -> Iterator[tuple[Container, Entry, File]]:
        pieces = ((each, entry) for each in files for entry in self._entries(each))
        for file, entry in pieces:
            try:
                content = file.content if file.is_binary else self._parsed(kind, entry)
                yield kind.FromString(content), entry, file
            except TextError as error:
                op = _OP_NAME.search(entry.text)
                self.diagnostics.append(replace(error.diagnostic, op=op[1] if op else ""))
            except DecodeError:
                message = (
                    f"this is not a whole binary {kind.__name__}: it is cut short, nests too deeply"
                    " or is something else; if it is text, name it *.pbtxt"
                )
                self.diagnostics.append(Diagnostic(entry.start, Error.SYNTAX, "", message))

    def _parsed(self, kind: type[Message], entry: Entry) -> bytes:
        key = kind.__name__ + entry.text
        return self.cache.get(key) or self.cache.put(key, _binary(kind, entry))

    def _entries(self, file: File) -> Iterator[Entry]:
        name = file.path.as_posix()
        if (kind := kind_of(file.path, file.content)) and kind is not Kind.DEFINITIONS:
            message = kind.explain(file.path)
            self.diagnostics.append(Diagnostic(Location(name), Error.SYNTAX, "", message))
            return
        if file.is_binary:
            yield Entry(Location(name))
            return
        try:
            yield from entries(name, _decode(name, file.content))
        except TextError as error:
            self.diagnostics.append(error.diagnostic)


def _binary(kind: type[Message], entry: Entry) -> bytes:
    text = with_sound_escapes(entry)
    if kind is _proto.OpList and (binary := parse_by_parts(text)):
        return binary
    try:
        return text_format.Parse(text, kind()).SerializeToString()
    except text_format.ParseError as error:
        raise _placed(Entry(entry.start, text), error) from None
    except ValueError as error:  # Such as an enum's number that is out of range.
        space = entry.text[: -len(entry.text.lstrip())]
        raise TextError(advance(entry.start, space), _explain(str(error))) from None


def _decode(name: str, content: bytes) -> str:
    try:
        return io.TextIOWrapper(io.BytesIO(content), "utf-8-sig").read()
    except UnicodeDecodeError as error:
        raise TextError(
            advance(Location(name, 1, 1), error.object[: error.start].decode()),
            "this is not UTF-8; save the file as UTF-8 or, if it is binary, name it *.pb",
        ) from None


def _placed(entry: Entry, error: text_format.ParseError) -> TextError:
    lines = entry.text.split("\n")
    line, column = error.GetLine() or len(lines), error.GetColumn() or 1
    before = "\n".join([*lines[: line - 1], " " * (column - 1)])
    # protobuf begins its message with the position, and often with the whole line.
    reason = re.sub(r"^\d+(:\d+)? : ", "", str(error)).removeprefix(f"'{lines[line - 1]}': ")
    return TextError(advance(entry.start, before), _explain(reason))


def _explain(reason: str) -> str:
    unknown = _UNKNOWN_NAME.search(reason)
    if not unknown:
        hint = next((hint for cause, hint in _HINTS.items() if re.search(cause, reason)), "")
        return textwrap.shorten(reason.replace("opwright.", ""), 200).rstrip(".") + hint
    owner, role, name = unknown.groups()
    pool, full_name = _proto.DESCRIPTOR.pool, f"opwright.{owner}"
    if role == "field":
        known = list(pool.FindMessageTypeByName(full_name).fields_by_name)
    else:
        known = list(pool.FindEnumTypeByName(full_name).values_by_name)
    hint = _MISPLACED.get((owner, name)) or suggestion(name, known)
    return f"{owner} has no {role} {quoted(name)}{hint}"
