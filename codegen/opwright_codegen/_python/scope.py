"""Keeps track of the imports and type variables of a module of wrappers."""

import functools
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from opwright import dtypes
from opwright_codegen._definitions.model import Attr, Value
from opwright_codegen._python.names import Namer, camel_case

# What any target may import. Each group is a block of statements, in isort's order.
_IMPORTS = (
    {
        "": ["builtins", "math"],
        "collections.abc": ["Sequence"],
        "typing": ["Any", "Generic", "Literal", "NamedTuple", "NoReturn", "Union", "overload"],
    },
    {"": ["np"], "typing_extensions": ["TypeVar", "deprecated"]},
)
_REAL_NAMES = {"np": "numpy"}
NUMPY_SCALARS = {"bool": "bool_", "string": "object_"}
# The words that a type variable is named with, and how the names of their dtypes begin.
_FAMILIES = {
    "Int": ("int", "uint"),
    "Float": ("float", "bfloat"),
    "Complex": ("complex",),
    "Quantized": ("q",),
    "Bool": ("bool",),
    "String": ("string",),
    "Handle": ("resource", "variant"),
}
_NUMBERS = {"Int", "Float", "Complex", "Quantized"}


class TypeVariable(NamedTuple):
    name: str
    bound: str
    default: str


class Scope:
    """Spells what annotations refer to, such that no function or field of the module hides it."""

    def __init__(self, defined: Iterable[str], support: Mapping[str, Sequence[str]]) -> None:
        self._defined = frozenset(defined)
        self._groups = (*_IMPORTS, support)
        # Of two modules that offer a name, the later one gives it.
        self._homes = {n: m for group in self._groups for m, names in group.items() for n in names}
        self.namer = Namer(self._defined.union(self._homes))
        self._imported: dict[str, str] = {}
        self._variables: dict[Hashable, TypeVariable] = {}

    def name(self, name: str) -> str:
        """Imports something, and returns what it is called here."""
        if name not in self._imported:
            self._imported[name] = self.namer.claim(name) if name in self._defined else name
        return self._imported[name]

    def builtin(self, name: str) -> str:
        return f"{self.name('builtins')}.{name}" if name in self._defined else name

    def generic(self, name: str, *arguments: str) -> str:
        return f"{self.name(name)}[{', '.join(arguments)}]"

    def scalar(self, dtype: str) -> str:
        """Returns the type that stands for a dtype in annotations."""
        if dtype in dtypes.__all__:
            return f"{self.name('dtypes')}.{dtype}"
        return f"{self.name('np')}.{NUMPY_SCALARS.get(dtype, dtype)}"

    def type_variable(self, attr: Attr) -> str:
        """Returns the variable for a type attr. Attrs of one name with the same dtypes share it."""
        default = attr.api_default
        key = (attr.name, frozenset(attr.allowed or ()), default)
        if key not in self._variables:
            allowed = sorted(map(str, key[1]), key=_dtype_order)
            name = self._claim_variable(_variable_name(attr.name, allowed))
            self._variables[key] = TypeVariable(name, self._bound(allowed), self._fallback(default))
            self.name("TypeVar")
        return self._variables[key].name

    def _claim_variable(self, name: str) -> str:
        return self.namer.claim_numbered(name)

    def _bound(self, allowed: Sequence[str]) -> str:
        return " | ".join(map(self.scalar, allowed)) or f"{self.name('np')}.generic"

    def _fallback(self, default: Value | None) -> str:
        """Returns what a type variable stands for in a call whose arguments do not say."""
        return self.scalar(default) if isinstance(default, str) else self.name("Any")

    @property
    def type_variables(self) -> list[str]:
        """The statements that define all type variables that were used."""
        return [
            f'{name} = {self.name("TypeVar")}("{name}", bound={bound}, default={default})'
            for name, bound, default in sorted(self._variables.values())
        ]

    @property
    def imports(self) -> list[list[str]]:
        """Blocks of import statements for all that was used."""
        return [block for group in self._groups if (block := list(self._statements(group)))]

    def _statements(self, group: Mapping[str, Sequence[str]]) -> Iterator[str]:
        for module, names in group.items():
            known = (n for n in names if n in self._imported and self._homes[n] == module)
            used = [(_REAL_NAMES.get(name, name), self._imported[name]) for name in known]
            targets = [real if alias == real else f"{real} as {alias}" for real, alias in used]
            if not module:
                yield from (f"import {target}" for target in targets)
            elif targets:
                yield f"from {module} import {', '.join(targets)}"


@functools.cache
def dtype_family(dtype: str) -> str:
    return next(family for family, starts in _FAMILIES.items() if dtype.startswith(starts))


@functools.cache
def _dtype_order(dtype: str) -> tuple[int, str, int, str]:
    return list(_FAMILIES).index(dtype_family(dtype)), dtype[0], len(dtype), dtype


def _variable_name(attr: str, allowed: list[str]) -> str:
    """Names a type variable. For an attr called `T`, it says what is allowed: `FloatOrComplexT`."""
    if attr != "T":
        name = camel_case(attr)
        return name if name[:1].isalpha() else f"T{name}"
    families = list(dict.fromkeys(map(dtype_family, allowed)))
    if len(families) <= 2:
        return "Or".join(families) + "T"
    return "NumberT" if _NUMBERS.issuperset(families) else "ValueT"
