"""Decides all the names that a caller uses: endpoints, parameters and the fields of results."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from opwright_codegen._definitions.handwritten import HandwrittenFunction
from opwright_codegen._definitions.model import Arg, Attr, Endpoint, Op
from opwright_codegen._python.names import Namer, camel_case, snake_case

# What a namespace of the generated package holds beside endpoints.
_NAMESPACE_NAMES = ("_abi", "_exports", "_typing")
_PACKAGE_NAMES = (*_NAMESPACE_NAMES, "_ops", "raw_ops")


@dataclass(frozen=True)
class PublicName:
    """Locates an endpoint. `path` is `("math", "add")` for `package.math.add`."""

    path: tuple[str, ...]
    endpoint: Endpoint

    def __str__(self) -> str:
        return ".".join(self.path)


@dataclass(frozen=True)
class Interface:
    """Holds the names and the order of parameters that callers of one op see.

    `identifiers` maps the name of each input, output and attr to its name in Python.

    `result_name` is that of the named tuple of several outputs, at the top of the package.
    """

    op: Op
    raw_name: str
    public_names: tuple[PublicName, ...]
    positional: tuple[Arg | Attr, ...]
    keyword_only: tuple[Attr, ...]
    identifiers: dict[str, str]
    result_name: str | None

    @property
    def parameters(self) -> tuple[Arg | Attr, ...]:
        return self.positional + self.keyword_only

    @property
    def preferred_name(self) -> str:
        current = (str(name) for name in self.public_names if not name.endpoint.deprecated)
        return next(current, f"raw_ops.{self.raw_name}")


@dataclass(frozen=True)
class Api:
    """Holds all that a package offers: a wrapper for each interface, and handwritten functions."""

    interfaces: Sequence[Interface]
    functions: Sequence[HandwrittenFunction] = ()

    @property
    def paths(self) -> list[tuple[str, ...]]:
        """The path of every endpoint."""
        wrappers = [name.path for each in self.interfaces for name in each.public_names]
        return wrappers + [name.path for each in self.functions for name in each.endpoints]


def interfaces(ops: Iterable[Op]) -> list[Interface]:
    wrapped = [op for op in ops if op.is_wrapped]
    raw_names = Namer().claim_all(op.name.replace(">", "_") for op in wrapped)
    public_names = _public_names(wrapped)
    several = [op.name for op in wrapped if len(op.outputs) > 1]
    claimed = Namer().claim_all(f"{camel_case(name)}Result" for name in several)
    result_names = dict(zip(several, claimed, strict=True))
    return [
        _interface(op, raw_name, tuple(public_names[op.name]), result_names.get(op.name))
        for op, raw_name in zip(wrapped, raw_names, strict=True)
    ]


def wanted_path(endpoint: Endpoint) -> tuple[str, ...]:
    return tuple(map(snake_case, endpoint.name.split(".")))


def _interface(
    op: Op, raw_name: str, public_names: tuple[PublicName, ...], result_name: str | None
) -> Interface:
    inputs = {arg.name: arg for arg in op.inputs}
    attrs = op.explicit_attrs
    required = [attr for attr in attrs if attr.api_default is None]
    positional: tuple[Arg | Attr, ...] = (*(inputs[name] for name in op.arg_order), *required)
    keyword_only = tuple(attr for attr in attrs if attr.api_default is not None)
    parameters = positional + keyword_only
    names = Namer(["name"]).claim_all(part.api_name for part in parameters)
    fields = Namer(["count", "index"]).claim_all(_field_name(arg.api_name) for arg in op.outputs)
    identifiers = {
        part.name: name for part, name in zip(parameters + op.outputs, names + fields, strict=True)
    }
    return Interface(op, raw_name, public_names, positional, keyword_only, identifiers, result_name)


def _field_name(name: str) -> str:
    # A named tuple keeps the names that begin with an underscore for itself.
    return f"output{name}" if name.startswith("_") else name


def _public_names(ops: Sequence[Op]) -> dict[str, list[PublicName]]:
    """Gives each endpoint of the visible ops its path in the package.

    Where names collide, a module comes first, then an ApiDef's endpoint, then an op's name.
    """
    visible = [op for op in ops if op.visibility == "VISIBLE"]
    wanted: dict[tuple[str, tuple[str, ...]], Endpoint] = {}
    for op in sorted(visible, key=lambda op: not op.endpoints):
        for endpoint in op.endpoints or [Endpoint(op.name, False, op.origin)]:
            wanted.setdefault((op.name, wanted_path(endpoint)), endpoint)

    modules: defaultdict[tuple[str, ...], set[str]] = defaultdict(set)
    functions: defaultdict[tuple[str, ...], list[tuple[str, str]]] = defaultdict(list)
    for op_name, path in wanted:
        functions[path[:-1]].append((op_name, path[-1]))
        for depth in range(len(path) - 1):
            modules[path[:depth]].add(path[depth])

    granted_modules: dict[tuple[str, ...], tuple[str, ...]] = {(): ()}
    granted = {}
    for scope in sorted({*modules, *functions}):
        namer = Namer(_NAMESPACE_NAMES if scope else _PACKAGE_NAMES)
        prefix, children = granted_modules[scope], sorted(modules[scope])
        names = namer.claim_all([*children, *(name for _, name in functions[scope])])
        for child, name in zip(children, names, strict=False):
            granted_modules[*scope, child] = (*prefix, name)
        for (op_name, function), name in zip(functions[scope], names[len(children) :], strict=True):
            granted[op_name, (*scope, function)] = (*prefix, name)

    by_op: dict[str, list[PublicName]] = {op.name: [] for op in ops}
    for key, endpoint in wanted.items():
        by_op[key[0]].append(PublicName(granted[key], endpoint))
    return by_op
