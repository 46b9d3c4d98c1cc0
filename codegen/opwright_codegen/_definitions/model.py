"""Describes an op as its definitions do, without any decision about Python."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeAlias

from opwright_codegen._definitions.places import Origin


@dataclass(frozen=True)
class Shape:
    """A shape. `dims` is None if the rank is unknown, and holds None for an unknown size."""

    dims: tuple[int | None, ...] | None


@dataclass(frozen=True)
class TensorConstant:
    """A tensor's value. The last of `values` repeats to fill the shape. With none, all are zero."""

    dtype: str
    shape: tuple[int, ...]
    values: tuple[bytes | int | float | complex, ...]


@dataclass(frozen=True)
class Function:
    """Names a function, and gives values to its own attrs, each as (name, type, value)."""

    name: str
    attrs: tuple[tuple[str, str, "Value"], ...] = ()


# A string attr holds bytes, and a type attr the name of a dtype.
Item: TypeAlias = bytes | int | float | bool | str | Shape | TensorConstant | Function
Value: TypeAlias = Item | tuple[Item, ...]


@dataclass(frozen=True)
class Arg:
    """An input or an output. Just one of `dtype`, `type_attr` and `type_list_attr` is set."""

    name: str
    api_name: str
    description: str
    dtype: str
    type_attr: str
    type_list_attr: str
    number_attr: str
    is_ref: bool
    origin: Origin = field(compare=False, repr=False)

    @property
    def is_list(self) -> bool:
        return bool(self.number_attr or self.type_list_attr)


@dataclass(frozen=True)
class Attr:
    """An attr of an op.

    `default` is the OpDef's, which graphs rely on. `override` is an ApiDef's, for callers.
    """

    name: str
    api_name: str
    description: str
    kind: str
    is_list: bool
    minimum: int | None
    allowed: tuple[Item, ...] | None
    default: Value | None
    origin: Origin = field(compare=False, repr=False)
    override: Value | None = None

    @property
    def type(self) -> str:
        return f"list({self.kind})" if self.is_list else self.kind

    @property
    def api_default(self) -> Value | None:
        return self.default if self.override is None else self.override


@dataclass(frozen=True)
class Endpoint:
    name: str
    deprecated: bool
    origin: Origin = field(compare=False, repr=False)


@dataclass(frozen=True)
class Op:
    """An op, with its ApiDefs applied.

    `source` is the stem of the defining file, and `group` its folder if ops are grouped so.
    `endpoints` are only those that ApiDefs give.
    """

    name: str
    source: str
    inputs: tuple[Arg, ...]
    outputs: tuple[Arg, ...]
    attrs: tuple[Attr, ...]
    arg_order: tuple[str, ...]
    is_stateful: bool
    summary: str
    description: str
    deprecation: str | None
    origin: Origin = field(compare=False, repr=False)
    visibility: str = "VISIBLE"
    endpoints: tuple[Endpoint, ...] = ()
    group: str = ""
    lacks_raw_op: bool = False  # Whether TensorFlow has the op, but no wrapper in tf.raw_ops.
    messages: tuple[bytes, ...] = field(default=(), compare=False, repr=False)
    """The OpDef and the ApiDefs in binary, by which a later run knows that the op is the same."""
    removed_in: int = 0  # The GraphDef version from which TensorFlow refuses the op, if any.

    @property
    def source_path(self) -> str:
        return f"{self.group}/{self.source}" if self.group else self.source

    @property
    def is_wrapped(self) -> bool:
        return self.visibility != "SKIP" and not self.name.startswith("_")

    @cached_property
    def explicit_attrs(self) -> tuple[Attr, ...]:
        """The attrs that no input determines, so that the caller gives them."""
        inferred = {
            name
            for arg in self.inputs
            for name in (arg.type_attr, arg.type_list_attr, arg.number_attr)
        }
        return tuple(attr for attr in self.attrs if attr.name not in inferred)
