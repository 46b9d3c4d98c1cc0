"""Parses one source with libclang, and hides its ways with files and places."""

import bisect
import ctypes
import functools
import os
import re
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from clang import cindex

from opwright_codegen._definitions.cpp.headers import STUBS, Files, Header
from opwright_codegen._definitions.cpp.lexing import declared
from opwright_codegen._definitions.cpp.prelude import ANNOUNCEMENT, PLATFORM, PRELUDE
from opwright_codegen._definitions.cpp.unit import Command
from opwright_codegen._diagnostics import Location

Cursor: TypeAlias = Any

NOT_FOUND = re.compile("'(.*)' file not found")

# One target for every machine, so that the same sources always give the same ops.
_ARGUMENTS = "-xc++ -nostdinc -undef --target=x86_64-linux-gnu -ferror-limit=0 -Wno-everything"
# The prelude needs C++17, and libclang knows nothing later than these.
_STANDARDS = ("17", "20", "23", "26")
_KEEP_GOING = 0x200  # Past a header that is missing.
_RECORD_SKIPPED = cindex.TranslationUnit.PARSE_DETAILED_PROCESSING_RECORD
_GAP = re.compile(r"\s*")


class Place(NamedTuple):
    header: Header
    offset: int

    @property
    def location(self) -> Location:
        return self.header.location(self.offset)


class Complaint(NamedTuple):
    """One of clang's errors. Most are only due to the headers that it lacks."""

    place: Place
    message: str
    category: str


class _Ranges(ctypes.Structure):
    _fields_ = (("count", ctypes.c_uint), ("ranges", ctypes.POINTER(cindex.SourceRange)))


class Translation:
    def __init__(self, files: Files, command: Command) -> None:
        self.files = files
        self._headers: dict[int, Header] = {}
        self._unit = cindex.TranslationUnit.from_source(
            os.fsencode(_argument(files.source.name)),
            list(map(os.fsencode, _arguments(files, command))),
            [(os.fsencode(_argument(name)), content) for name, content in files.for_clang()],
            _RECORD_SKIPPED | _KEEP_GOING,
        )
        self.errors = [
            Complaint(self.place(each.location), each.spelling, each.category_name)
            for each in self._unit.diagnostics
            if each.severity >= each.Error
        ]
        self._errors: defaultdict[Header, list[Complaint]] = defaultdict(list)
        for error in sorted(self.errors, key=_offset):
            if not (error.message.startswith(ANNOUNCEMENT) or NOT_FOUND.match(error.message)):
                self._errors[error.place.header].append(error)
            if error.message.startswith("embedding a #include"):
                directives = error.place.header.lexed.directives
                start = max(it.start for it in directives if it.start <= error.place.offset)
                files.omitted.add((error.place.header, start))
        self.included: defaultdict[Header, set[Header]] = defaultdict(set)
        """The headers that clang entered from each file."""
        self._entered = Counter([files.source])
        for each in self._unit.get_includes():
            self._entered[header := self._header(each.include)] += 1
            if each.source:
                self.included[self._header(each.source)].add(header)

    @functools.cached_property
    def declarations(self) -> list[Cursor]:
        """The declarations outside functions and classes."""
        found, scopes = [], [self._unit.cursor]
        while scopes:
            for cursor in scopes.pop().get_children():
                if (name := kind(cursor)) in ("NAMESPACE", "LINKAGE_SPEC", "UNEXPOSED_DECL"):
                    scopes.append(cursor)
                elif not name.startswith(("MACRO_", "INCLUSION_")):
                    found.append(cursor)
        return found

    def place(self, location: Any) -> Place:
        """Converts one of clang's locations. Within a macro, it is where the macro was used."""
        if not location.file:
            return Place(self.files.source, 0)
        return Place(self._header(location.file), location.offset)

    def missing_headers(self) -> list[str]:
        return [it[1] for error in self.errors if (it := NOT_FOUND.match(error.message))]

    def is_in_prelude(self, cursor: Cursor) -> bool:
        return self.place(cursor.location).header.name == PRELUDE.as_posix()

    def errors_between(self, start: Place, end: int) -> list[Complaint]:
        errors = self._errors[start.header]
        first, last = (bisect.bisect_left(errors, it, key=_offset) for it in (start.offset, end))
        return errors[first:last]

    def errors_within(self, cursor: Cursor) -> list[Complaint]:
        return self.errors_between(self.place(cursor.extent.start), cursor.extent.end.offset)

    def error_declaring(self, name: str) -> Complaint | None:
        """Returns an error in a declaration of the name, which clang then leaves out of account."""
        lines = self._faulty_lines[name]
        return next((error for start, error in lines if not self._is_local(start)), None)

    def is_cut_short(self, declaration: Cursor) -> bool:
        """Says whether the parser stopped before the semicolon, as at an unknown macro."""
        start = self.place(declaration.extent.start)
        gap = _GAP.match(start.header.lexed.code, declaration.extent.end.offset)
        errors = self.errors_between(start, gap.end() + 1 if gap else start.offset)
        return any(error.message.startswith("expected ';'") for error in errors)

    def took(self, header: Header, end: int) -> bool | None:
        """Says whether clang took the branch that ends there; None means only sometimes."""
        starts, ends = self._skipped.get(header, ([], []))
        times = bisect.bisect_left(starts, end) - bisect.bisect_right(ends, end)
        return None if 0 < times < self._entered[header] else not times

    @functools.cached_property
    def _skipped(self) -> dict[Header, tuple[list[int], list[int]]]:
        """For each file, the starts and the ends of the skipped ranges, each sorted by itself."""
        skipped: dict[Header, tuple[list[int], list[int]]] = {}
        found = _function("clang_getAllSkippedRanges", ctypes.POINTER(_Ranges))(self._unit).contents
        for each in found.ranges[: found.count]:
            start = self.place(each.start)
            starts, ends = skipped.setdefault(start.header, ([], []))
            bisect.insort(starts, start.offset)
            bisect.insort(ends, each.end.offset)
        return skipped

    @functools.cached_property
    def _faulty_lines(self) -> defaultdict[str, list[tuple[Place, Complaint]]]:
        """For each name, the start and the error of each line that seems to declare it."""
        found = defaultdict(list)
        for header, errors in self._errors.items():
            code, end = f"{header.lexed.code}\n", -1
            for error in errors:
                if error.place.offset > end:
                    start = code.rfind("\n", 0, error.place.offset) + 1
                    end = code.find("\n", error.place.offset)
                    for name in declared(code[start:end]):
                        found[name].append((Place(header, start), error))
        return found

    def _is_local(self, place: Place) -> bool:
        return any(
            start.header is place.header and start.offset < place.offset < end
            for start, end in self._extents
        )

    @functools.cached_property
    def _extents(self) -> list[tuple[Place, int]]:
        """The range from each declaration's name to its end."""
        return [(self.place(each.location), each.extent.end.offset) for each in self.declarations]

    def _header(self, file: Any) -> Header:
        handle = ctypes.cast(file.obj, ctypes.c_void_p).value or 0
        if handle not in self._headers:
            self._headers[handle] = self.files.opened_by_clang(os.fsdecode(file.name.encode()))
        return self._headers[handle]


def kind(cursor: Cursor) -> str:
    try:
        return str(cursor.kind.name)
    except ValueError:  # The bindings lack names for a few kinds.
        return ""


def type_name(cursor: Cursor) -> str:
    return str(cursor.type.get_canonical().spelling)


def unwrapped(cursor: Cursor) -> Cursor:
    """Looks through implicit conversions, which share their kind with salvage from an error."""
    while kind(cursor) == "UNEXPOSED_EXPR":
        children = list(cursor.get_children())
        if len(children) != 1 or children[0].extent != cursor.extent:
            break
        cursor = children[0]
    return cursor


def constant_integer(cursor: Cursor) -> int | None:
    result = ctypes.c_void_p(_function("clang_Cursor_Evaluate", ctypes.c_void_p)(cursor))
    if not result or _function("clang_EvalResult_getKind", ctypes.c_int)(result) != 1:
        return None
    if _function("clang_EvalResult_isUnsignedInt", ctypes.c_uint)(result):
        return int(_function("clang_EvalResult_getAsUnsigned", ctypes.c_ulonglong)(result))
    return int(_function("clang_EvalResult_getAsLongLong", ctypes.c_longlong)(result))


@functools.cache
def _function(name: str, returns: Any) -> Any:
    """Returns a function of libclang that its Python bindings leave out."""
    function = getattr(cindex.conf.lib, name)
    function.restype = returns
    return function


def _offset(error: Complaint) -> int:
    return error.place.offset


def _arguments(files: Files, command: Command) -> list[str]:
    standard = command.standard if command.standard in _STANDARDS else _STANDARDS[0]
    forced = (files.find(name, True, None) for name in command.forced_includes)
    included = [str(PRELUDE), *(header.name for header in forced if header)]
    return [
        *_ARGUMENTS.split(),
        f"-std=c++{standard}",
        *(f"-D{each}" for each in PLATFORM),
        *(each for each in command.macros if not each.startswith("-U<")),
        *(f"-iquote{_argument(folder)}" for folder in command.quote_dirs),
        *(f"-I{_argument(folder)}" for folder in command.include_dirs),
        f"-idirafter{STUBS}",
        *(word for name in included for word in ("-include", _argument(name))),
    ]


def _argument(path: str | Path) -> str:
    """Spells a path so that clang cannot take it for an option."""
    return os.path.join(os.curdir, path)
