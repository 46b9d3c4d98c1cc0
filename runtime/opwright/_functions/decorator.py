"""`ow.function`, which keeps one trace of a Python function for each kind of arguments."""

from __future__ import annotations

import contextlib
import functools
import inspect
import types
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextvars import ContextVar
from typing import Any, Concatenate, Generic, Self, TypeVar, cast, overload

from typing_extensions import ParamSpec

from opwright._base.errors import ArgumentTypeError, FailedPreconditionError, OpwrightError, located
from opwright._base.locks import new_lock
from opwright._base.public import public
from opwright._functions.calls import call, call_with_values
from opwright._graphs.function import Function
from opwright._graphs.graph import Graph
from opwright._graphs.nodes import graph_for
from opwright._tensors import nest as _nest
from opwright._tensors.context import current
from opwright._tensors.convert import as_tensor
from opwright._tensors.tensor import Output, Tensor
from opwright._tracing.trace import TensorSpec, trace
from opwright._tracing.trace_cache import TraceCache
from opwright._tracing.trace_keys import TraceKey

R_co = TypeVar("R_co", covariant=True)
R = TypeVar("R")
Owner = TypeVar("Owner")
P = ParamSpec("P", default=...)  # The default lets an annotation give only the result.
Rest = ParamSpec("Rest")

_METHODS = "_opwright_methods"  # The attribute in which an object keeps its traced methods.
_TRACED = (Tensor, TensorSpec)
_in_progress: ContextVar[tuple[Hashable, ...]] = ContextVar("tracing", default=())


@public
class TracedFunction(Generic[R_co, P]):
    """Wraps a Python function for `ow.function`, and is called like that function."""

    def __init__(self, python: Callable[..., R_co], input_signature: Sequence[Any] | None) -> None:
        if not callable(python):
            raise ArgumentTypeError(f"ow.function takes a Python function, not {python!r}")
        functools.update_wrapper(self, python, updated=())
        self._python = python
        self._name: str = getattr(python, "__name__", type(python).__name__)
        self._parameters = inspect.signature(python)
        self._input_signature = input_signature
        self._traces = TraceCache()
        self._lock = new_lock()
        specs, structure = _nest.flatten(input_signature or ())
        if structure is None or not all(isinstance(x, TensorSpec) for x in specs):
            raise ArgumentTypeError("input_signature must list an ow.TensorSpec for each argument")

    def __call__(self, /, *args: P.args, **kwargs: P.kwargs) -> R_co:
        if self._input_signature is not None:
            return cast(R_co, self._call_with_signature(self._input_signature, args, kwargs))
        function, tensors = self._trace_for(args, kwargs)
        if TensorSpec in map(type, tensors):
            raise ArgumentTypeError(f"{self._name}: a TensorSpec has no value; give it to .trace()")
        return cast(R_co, call(function, [*tensors, *function.captures]))

    def trace(self, /, *args: Any, **kwargs: Any) -> Function:
        """Returns the graph function for such arguments, where a TensorSpec stands for a tensor.

        With an `input_signature`, give none.
        """
        if self._input_signature is not None and (args or kwargs):
            raise ArgumentTypeError(
                f"{self._name} has an input_signature, so trace() takes nothing"
            )
        return self._trace_for(self._input_signature or args, kwargs)[0]

    def _call_with_signature(
        self, specs: Sequence[Any], args: Sequence[Any], kwargs: dict[str, Any]
    ) -> Any:
        given = self._bind(args, kwargs)
        if len(args) + len(kwargs) > len(specs):
            raise ArgumentTypeError(f"{self._name} takes only the arguments of its input_signature")
        try:
            values = _nest.flatten_like(_nest.flatten(specs)[1], given.args[: len(specs)])
        except OpwrightError as error:
            raise located(error, f"the arguments of {self._name}") from None
        return call_with_values(self.trace(), values, None)

    def _bind(self, args: Sequence[Any], kwargs: dict[str, Any]) -> inspect.BoundArguments:
        try:
            given = self._parameters.bind(*args, **kwargs)
        except TypeError as error:
            raise ArgumentTypeError(f"{self._name}: {error}") from None
        if kwargs or len(given.arguments) < len(self._parameters.parameters):
            given.apply_defaults()  # It also puts the arguments in order.
        return given

    def _trace_for(self, args: Sequence[Any], kwargs: dict[str, Any]) -> tuple[Function, list[Any]]:
        given = self._bind(args, kwargs)
        leaves, structure = _nest.flatten(given.arguments)
        leaves = [as_tensor(x) if _is_array(x) else x for x in leaves]
        key = TraceKey(structure, leaves)
        tensors: list[Any] = [leaf for leaf in leaves if isinstance(leaf, _TRACED)]
        graph = graph_for(current.get(), tensors)
        with self._lock:
            if (function := self._traces.find(key, graph)) is None:
                with self._tracing(key):
                    function = self._trace(given, len(args), leaves, structure, graph)
                self._traces.add(key, function)
        return function, tensors

    @contextlib.contextmanager
    def _tracing(self, key: TraceKey) -> Iterator[None]:
        if (self, key.value) in _in_progress.get():
            raise FailedPreconditionError(
                f"{self._name} calls itself with like arguments, so tracing it would never "
                "end; write the recursion as an ow.while_loop"
            )
        token = _in_progress.set((*_in_progress.get(), (self, key.value)))
        try:
            yield
        finally:
            _in_progress.reset(token)

    def _trace(
        self,
        given: inspect.BoundArguments,
        positional: int,
        leaves: list[Any],
        structure: _nest.Structure,
        graph: Graph | None,
    ) -> Function:
        names = [name for name, value in given.arguments.items() for _ in _nest.flatten(value)[0]]
        specs = {
            position: TensorSpec(x.dtype, x.shape, (isinstance(x, TensorSpec) and x.name) or name)
            for position, (x, name) in enumerate(zip(leaves, names, strict=True))
            if isinstance(x, _TRACED)
        }

        def run(*stand_ins: Tensor) -> object:
            replaced = dict(enumerate(leaves)) | dict(zip(specs, stand_ins, strict=True))
            given.arguments.update(_nest.pack(structure, replaced.values()))
            args, kwargs = _split_args_and_kwargs(given, positional)
            return self._python(*args, **kwargs)

        return trace(self._name, run, list(specs.values()), graph)

    # A class method, a method, and then a static method or a method that is read from its class.
    @overload
    def __get__(  # type: ignore[misc]
        self: Callable[Concatenate[type[Owner], Rest], R],
        instance: Owner | None,
        owner: type[Owner],
    ) -> TracedFunction[R, Rest]: ...
    @overload
    def __get__(self, instance: None, owner: type | None = None) -> Self: ...
    @overload
    def __get__(
        self: Callable[Concatenate[Owner, Rest], R],
        instance: Owner,
        owner: type | None = None,
    ) -> TracedFunction[R, Rest]: ...
    @overload
    def __get__(self, instance: object, owner: type | None = None) -> Self: ...
    def __get__(self, instance: object, owner: type | None = None) -> Any:
        """Binds a method. Each object keeps its own traces of it."""
        if instance is None:
            return self
        if isinstance(instance, type):  # Before Python 3.13, `classmethod` binds through here.
            return types.MethodType(self, instance)
        attributes = getattr(instance, "__dict__", {})
        methods = attributes.get(_METHODS)
        if methods is None or methods.owner is not instance:  # A copy has its original's.
            methods = attributes[_METHODS] = _Methods(instance)
        return methods.bound(self)

    def __reduce__(self) -> str | tuple[Any, ...]:
        """Pickles a function by its name and a bound method as None. Traces are never stored."""
        return (type(None), ()) if inspect.ismethod(self._python) else self._python.__qualname__


class _Methods:
    """Holds one object's traced methods. They are keyed by decorator, since names may clash."""

    def __init__(self, owner: object) -> None:
        self.owner = owner
        self._bound: dict[TracedFunction[Any], TracedFunction[Any]] = {}

    def bound(self, method: TracedFunction[Any]) -> TracedFunction[Any]:
        if method not in self._bound:
            python = types.MethodType(method._python, self.owner)
            self._bound.setdefault(method, type(method)(python, method._input_signature))
        return self._bound[method]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(None), ()


def _split_args_and_kwargs(
    given: inspect.BoundArguments, positional: int
) -> tuple[Sequence[Any], dict[str, Any]]:
    """Returns (args, kwargs) as the caller passed them. `custom_gradient` tells the two apart."""
    later = list(given.signature.parameters.values())[positional:]
    named = [each for each in later if each.kind is each.POSITIONAL_OR_KEYWORD]
    kwargs = {
        each.name: given.arguments[each.name]
        for each in named
        if given.arguments[each.name] is not each.default
    }
    return given.args[: len(given.args) - len(named)], kwargs | given.kwargs


def _is_array(leaf: object) -> bool:
    """Tells whether a leaf is an array or a scalar of NumPy, TensorFlow or another library."""
    kind = type(leaf)
    return not isinstance(leaf, Output) and (
        hasattr(kind, "__array__") or hasattr(kind, "__dlpack__")
    )


@overload
def function(
    python: Callable[P, R], /, *, input_signature: Sequence[Any] | None = None
) -> TracedFunction[R, P]: ...
@overload
def function(
    *, input_signature: Sequence[Any] | None = None
) -> Callable[[Callable[P, R]], TracedFunction[R, P]]: ...
@public
def function(
    python: Callable[..., Any] | None = None, /, *, input_signature: Sequence[Any] | None = None
) -> Any:
    """Decorates a Python function so that it is traced into a graph, which calls then run.

    It is traced once for each signature: the dtypes and shapes of the tensors and arrays among its
    arguments, how they are nested, and the values of all other arguments. Outer tensors and
    variables that it uses are captured. Its ops with state all run, in the order of the program.

    Args:
        python: The function. It returns tensors or None, in any nest of lists, tuples and dicts.
        input_signature: A TensorSpec, or a nest of them, for each argument. Then one trace serves
            all arguments that fit, and Python numbers are tensors too.
    """
    if python is None:
        return functools.partial(TracedFunction, input_signature=input_signature)
    return TracedFunction(python, input_signature)
