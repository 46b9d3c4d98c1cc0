"""Registers one op's functions, in a form that a generated stub can give types to."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeAlias, TypeVar, overload

from opwright._base.errors import did_you_mean
from opwright._ops import registry

Kernel = TypeVar("Kernel")
ShapeFunction = TypeVar("ShapeFunction")
Gradient = TypeVar("Gradient")
if TYPE_CHECKING:  # The default keeps stubs short, as the two differ only for several outputs.
    import typing_extensions

    GradientWithoutZeros = typing_extensions.TypeVar("GradientWithoutZeros", default=Gradient)
else:
    GradientWithoutZeros = TypeVar("GradientWithoutZeros")

# The function comes back as it is. To keep its type too would take a type variable for each op.
Registered: TypeAlias = Callable[..., Any]


class Implementation(Generic[Kernel, ShapeFunction, Gradient, GradientWithoutZeros]):
    """Registers the functions of one op. Its type arguments are the signatures they must have."""

    def __init__(self, op_name: str) -> None:
        self._op_name = op_name

    @overload
    def kernel(self, function: Kernel, /) -> Registered: ...
    @overload
    def kernel(self, /, *, replace: bool = False) -> Callable[[Kernel], Registered]: ...
    def kernel(self, function: Any = None, /, *, replace: bool = False) -> Any:
        """Decorates the op's kernel, as `ow.kernel` does."""
        return _decorate(registry.kernel(self._op_name, replace=replace), function)

    @overload
    def shape_function(self, function: ShapeFunction, /) -> Registered: ...
    @overload
    def shape_function(
        self, /, *, replace: bool = False
    ) -> Callable[[ShapeFunction], Registered]: ...
    def shape_function(self, function: Any = None, /, *, replace: bool = False) -> Any:
        """Decorates the op's shape function, as `ow.shape_function` does."""
        return _decorate(registry.shape_function(self._op_name, replace=replace), function)

    @overload
    def gradient(self, function: Gradient, /) -> Registered: ...
    @overload
    def gradient(
        self, /, *, zeros: Literal[True] = True, replace: bool = False
    ) -> Callable[[Gradient], Registered]: ...
    @overload
    def gradient(
        self, /, *, zeros: bool, replace: bool = False
    ) -> Callable[[GradientWithoutZeros], Registered]: ...
    def gradient(
        self, function: Any = None, /, *, zeros: bool = True, replace: bool = False
    ) -> Any:
        """Decorates the op's gradient, as `ow.gradient` does."""
        return _decorate(registry.gradient(self._op_name, zeros=zeros, replace=replace), function)

    def not_differentiable(self, *, replace: bool = False) -> None:
        """Declares that no gradient flows through the op, as `ow.not_differentiable` does."""
        registry.not_differentiable(self._op_name, replace=replace)

    def __repr__(self) -> str:
        return f"Implementation({self._op_name!r})"


def _decorate(decorator: Callable[[Any], Any], function: Any) -> Any:
    return decorator if function is None else decorator(function)


def implementations(
    module: str, renamed: Mapping[str, str]
) -> tuple[Callable[[str], Implementation[Any, Any, Any]], Callable[[], list[str]]]:
    """Returns the `__getattr__` and `__dir__` of a package's module `implement`.

    `renamed` gives an identifier to each op whose name is not one.
    """
    package = module.rpartition(".")[0]
    op_names = {renamed.get(op_name, op_name): op_name for op_name in registry.libraries[package]}

    def find(name: str) -> Implementation[Any, Any, Any]:
        if name not in op_names:
            raise AttributeError(f"{package} has no op {name}{did_you_mean(name, op_names)}")
        return Implementation(op_names[name])

    return find, lambda: sorted(op_names)
