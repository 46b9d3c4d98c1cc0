"""Finds an op's definition, kernel, shape function and gradient by its name, loading them late."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from opwright._base.errors import AlreadyExistsError, ArgumentTypeError, NotFoundError
from opwright._base.locks import new_lock
from opwright._base.public import public
from opwright._ops import loading

if TYPE_CHECKING:
    from pathlib import Path

    from opwright._wrappers.dispatch import Op

F = TypeVar("F", bound=Callable[..., Any])

STANDARD_LIBRARY = "opwright_ops"
STANDARD_KERNELS = "opwright_kernels"
_lock = new_lock()


class Family(NamedTuple):
    """The ops of one generated module, and the module that implements them."""

    load: Callable[[], dict[str, Op]]
    kernels: str | None


libraries: dict[str, dict[str, Family]] = {}
"""For each generated package that was imported, the family of each of its ops."""
compiled_libraries: dict[str, list[Path]] = {}
"""The files of each package that names some. TensorFlow runs their ops that lack a kernel."""


def compiled_libraries_of(op_name: str) -> list[Path]:
    packages = (name for name in compiled_libraries if op_name in libraries.get(name, ()))
    return [path for package in packages for path in compiled_libraries[package]]


def _families(op_name: str) -> Iterator[Family]:
    """Yields the families that define an op, the standard one first so that `x + y` is fixed."""
    if STANDARD_LIBRARY not in libraries:
        try:
            importlib.import_module(STANDARD_LIBRARY)
        except ModuleNotFoundError as error:  # The generator must run before its output exists.
            if error.name != STANDARD_LIBRARY:
                raise
    for package in sorted(libraries, key=lambda name: name != STANDARD_LIBRARY):
        if family := libraries[package].get(op_name):
            yield family


_definitions: dict[str, Op] = {}


def define(op: Op) -> None:
    """Makes an op known that no generated package holds."""
    _definitions[op.name] = op


def find_op(name: str) -> Op | None:
    """Returns the op of that name from the standard library or any other imported package."""
    if name not in _definitions and (family := next(_families(name), None)):
        _definitions[name] = family.load()[name]
    return _definitions.get(name)


def require_op(name: str) -> Op:
    if (op := _definitions.get(name) or find_op(name)) is None:
        raise NotFoundError(f"no imported package defines the op {name}")
    return op


def call_op(op_name: str, /, *inputs: Any, name: str | None = None, **attrs: Any) -> Any:
    """Calls an op by name. This is how the runtime uses the library that is built on top of it."""
    op = require_op(op_name)
    if not op.spec.explicit_attrs and not attrs:
        return op.call(inputs, (), name)
    given = tuple([attrs.pop(attr.name, None) for attr in op.spec.explicit_attrs])
    if attrs:
        raise ArgumentTypeError(f"{op_name} takes no attr {', '.join(attrs)}")
    return op.call(inputs, given, name)


class Entry(NamedTuple):
    """A registered function. `wants_zeros` matters only for a gradient."""

    function: Callable[..., Any]
    wants_zeros: bool


class Table:
    """Holds the kernels, the shape functions or the gradients of all ops.

    A user's function wins over a standard one, and one with `replace=True` over both. Each kind
    has a dict of its own, so the order of imports decides nothing.
    """

    def __init__(self, noun: str) -> None:
        self.noun = noun
        self.version = 0  # Rises when an op's function may have changed, so that caches can tell.
        self._standard: dict[str, Entry] = {}
        self._user: dict[str, Entry] = {}
        self._replacing: dict[str, Entry] = {}
        self._settled: dict[str, Entry] = {}  # The winner for each op with no module left to load.

    def entry(self, op_name: str) -> Entry | None:
        """Returns the op's function that wins, once the modules that may hold one are imported."""
        # Importing a module waits for the thread that is halfway through it.
        if (found := self._settled.get(op_name)) and not loading.in_progress:
            return found
        for family in _families(op_name):
            if family.kernels:
                loading.load(family.kernels)
        with _lock:
            if (found := self._winner(op_name)) and not loading.in_progress:
                self._settled[op_name] = found
        return found

    def _winner(self, name: str) -> Entry | None:
        return self._replacing.get(name) or self._user.get(name) or self._standard.get(name)

    def find(self, op_name: str) -> Callable[..., Any] | None:
        entry = self.entry(op_name)
        return entry.function if entry else None

    def loaded(self) -> Mapping[str, Callable[..., Any]]:
        """Returns the function of each op for which one has been registered so far."""
        entries = self._standard | self._user | self._replacing
        return {name: entry.function for name, entry in entries.items()}

    def is_standard(self, op_name: str) -> bool:
        """Tells whether an op runs the standard library's function, which passes can rely on."""
        found = self.entry(op_name)
        return found is not None and found == self._standard.get(op_name)

    def expect(self, op_names: Iterable[str]) -> None:
        """Notes that a new package has a kernel module for these ops, which is yet to load."""
        for name in filter(self._winner, op_names):
            self._settled.pop(name, None)
            self.version += 1

    def adder(
        self, op_names: tuple[str, ...], replace: bool, zeros: bool = False
    ) -> Callable[[F], F]:
        if not op_names or not all(isinstance(name, str) for name in op_names):
            raise ArgumentTypeError(f'name the op that the {self.noun} is for, as in ("ZeroOut")')

        def add(function: F) -> F:
            module = loading.running_module()
            is_standard = module.partition(".")[0] == STANDARD_KERNELS
            entries = self._standard if is_standard else self._replacing if replace else self._user
            for name in op_names:
                if entries is self._user:
                    self.entry(name)  # A conflict with a package's own is reported here, not later.
                if (earlier := entries.get(name)) and not replace:
                    raise AlreadyExistsError(
                        f"{name} already has a {self.noun}, {_describe(earlier.function)}; "
                        "pass replace=True to use this one instead"
                    )
                loading.if_import_fails(module, partial(self._set, entries, name, earlier))
                self._set(entries, name, Entry(function, zeros))
            return function

        return add

    def _set(self, entries: dict[str, Entry], op_name: str, entry: Entry | None) -> None:
        with _lock:
            was_runnable = bool(self._winner(op_name) or compiled_libraries_of(op_name))
            if entry:
                entries[op_name] = entry
            else:
                entries.pop(op_name, None)
            self._settled.pop(op_name, None)
            self.version += was_runnable


def _describe(function: Callable[..., Any]) -> str:
    if hasattr(function, "__qualname__") and hasattr(function, "__module__"):
        return f"{function.__module__}.{function.__qualname__}"
    return repr(function)


kernels = Table("kernel")
shape_functions = Table("shape function")
gradients = Table("gradient")
pass_loaders: list[Callable[[], Sequence[Callable[[Any], None]]]] = []
"""How a kernel library adds passes to sessions: each imports and returns some, in their order."""


def add_library(package: str, families: dict[str, Family]) -> None:
    """Makes a generated package's ops known, given the family of each."""
    libraries[package] = families
    if package != STANDARD_LIBRARY:  # No op is looked up before that one is imported.
        for table in (kernels, shape_functions, gradients):
            table.expect(name for name, family in families.items() if family.kernels)


@public
def kernel(*op_names: str, replace: bool = False) -> Callable[[F], F]:
    """Registers the decorated function as the kernel of the named ops.

    It gets the inputs by position, as read-only arrays or lists of them, and by keyword the attrs
    that it names. It returns an array, a list for a list output, or a tuple for several outputs.
    A ValueError that it raises reaches the caller as an InvalidArgumentError that names the op.
    """
    return kernels.adder(op_names, replace)


@public
def shape_function(*op_names: str, replace: bool = False) -> Callable[[F], F]:
    """Registers the decorated function to work out the named ops' shapes while a graph is built.

    It is called like a kernel, with graph tensors for arrays, and returns shapes: tuples with None
    for an unknown size, or None for an unknown rank. It raises ValueError for a sure mismatch.
    """
    return shape_functions.adder(op_names, replace)


@public
def gradient(*op_names: str, zeros: bool = True, replace: bool = False) -> Callable[[F], F]:
    """Registers the decorated function as the gradient of the named ops.

    It gets the call (`op.inputs`, `op.outputs`, `op.attrs`) and one gradient for each output, and
    returns a gradient or None for each input. List inputs and outputs count item by item. An
    output that got no gradient is given zeros, or None with `zeros=False`.
    """
    return gradients.adder(op_names, replace, zeros)


def no_gradient(op: Any, *gradients: Any) -> list[None]:
    """Returns None for each input. It is the gradient of ops that are declared to have none."""
    return [None] * len(op.inputs)


@public
def not_differentiable(*op_names: str, replace: bool = False) -> None:
    """Declares that no gradient flows through the named ops, so that asking is no error."""
    gradient(*op_names, zeros=False, replace=replace)(no_gradient)
