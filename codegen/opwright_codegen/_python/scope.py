"""The top level of a module of wrappers: its imports, its type variables, and their names."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from opwright_codegen._definitions.model import Attr
from opwright_codegen._python.names import Namer, camel_case

# What generated code may import. Each group is a block of imports, in isort's order.
_IMPORTS = (
    {
        "builtins": "import builtins",
        "math": "import math",
        "Sequence": "from collections.abc import Sequence",
        **{
            name: f"from typing import {name}"
            for name in ("Any", "Generic", "Literal", "NamedTuple")
        },
    },
    {
        "np": "import numpy",
        **{name: f"from typing_extensions import {name}" for name in ("TypeVar", "deprecated")},
    },
    {
        "dtypes": "from opwright import dtypes",
        **{name: f"from opwright.abi import {name}" for name in """
            DTypeLike FunctionLike Input Op Operation Output OutputList ShapeLike TensorLike
            as_dtype
            """.split()},
    },
)
_IMPORTABLE = frozenset(name for group in _IMPORTS for name in group)
_NUMPY_SCALARS = {"bool": "bool_", "string": "object_"} | {name: name for name in """
    float16 float32 float64 complex64 complex128 int8 int16 int32 int64 uint8 uint16 uint32 uint64
    """.split()}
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


@dataclass(frozen=True)
class TypeVariable:
    name: str
    bound: str
    default: str


class Scope:
    """Spells what annotations refer to, such that no function or field of the module hides it."""

    def __init__(self, defined: Iterable[str]) -> None:
        self._defined = frozenset(defined)
        self.namer = Namer(self._defined | _IMPORTABLE)
        self._imported: dict[str, str] = {}
        self._variables: dict[tuple[str, str, str], TypeVariable] = {}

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
        """The type that stands for a dtype in annotations."""
        if dtype in _NUMPY_SCALARS:
            return f"{self.name('np')}.{_NUMPY_SCALARS[dtype]}"
        return f"{self.name('dtypes')}.{dtype}"

    def type_variable(self, attr: Attr) -> str:
        """The variable for a type attr. Attrs of one name that allow the same dtypes share it."""
        dtypes = sorted(set(map(str, attr.allowed or ())), key=_dtype_order)
        bound = " | ".join(map(self.scalar, dtypes)) or f"{self.name('np')}.generic"
        default = attr.api_default
        fallback = self.scalar(default) if isinstance(default, str) else self.name("Any")
        key = (attr.name, bound, fallback)
        if key not in self._variables:
            name = self.namer.claim_numbered(_variable_name(attr.name, dtypes))
            self._variables[key] = TypeVariable(name, bound, fallback)
            self.name("TypeVar")
        return self._variables[key].name

    @property
    def type_variables(self) -> list[TypeVariable]:
        return sorted(self._variables.values(), key=lambda variable: variable.name)

    @property
    def imports(self) -> list[list[str]]:
        """Blocks of import statements for all that was used."""
        return [block for group in _IMPORTS if (block := self._statements(group))]

    def _statements(self, group: dict[str, str]) -> list[str]:
        targets = defaultdict(list)
        for name, statement in group.items():
            if alias := self._imported.get(name):
                head, _, target = statement.rpartition(" ")
                key = (head, target if head == "import" else "")
                targets[key].append(target if alias == target else f"{target} as {alias}")
        return [f"{head} {', '.join(names)}" for (head, _), names in targets.items()]


def _family(dtype: str) -> str:
    return next(family for family, starts in _FAMILIES.items() if dtype.startswith(starts))


def _dtype_order(dtype: str) -> tuple[int, str, int, str]:
    return list(_FAMILIES).index(_family(dtype)), dtype[0], len(dtype), dtype


def _variable_name(attr: str, dtypes: list[str]) -> str:
    """Most ops call their attr `T`, so its variable says what it allows: `FloatOrComplexT`."""
    if attr != "T":
        name = camel_case(attr)
        return name if name[:1].isalpha() else f"T{name}"
    families = list(dict.fromkeys(map(_family, dtypes)))
    if len(families) <= 2:
        return "Or".join(families) + "T"
    return "NumberT" if _NUMBERS.issuperset(families) else "ValueT"
