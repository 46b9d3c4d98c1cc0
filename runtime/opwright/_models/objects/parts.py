"""Restores the Python objects of a loaded model, each when it is first asked for."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from opwright._base.errors import (
    ArgumentTypeError,
    NotFoundError,
    ResourceExhaustedError,
    did_you_mean,
)
from opwright._calls.variable import Variable
from opwright._models.state.runner import Runner
from opwright._models.state.values import State, state_of

if TYPE_CHECKING:
    from opwright._models.objects.methods import Method

_LISTS = ("trackable_list_wrapper", "trackable_tuple_wrapper")
_DICT = "trackable_dict_wrapper"
_FUNCTIONS = ("function", "bare_concrete_function")
_MAX_LIST_GAPS = 2**22
# What Keras 2 and the saver add to a model for their own use.
_INTERNAL = ("keras_api", "signatures", "call_and_return_all_conditional_losses")


class _NoSuchAttributeError(NotFoundError, AttributeError):
    pass


class ModelObject:
    """Stands for a module, a layer or a table of a loaded model, with its saved attributes."""

    _runner: Runner
    _number = 0

    def __init__(self, runner: Runner, number: int) -> None:
        self._runner, self._number = runner, number

    def __getattr__(self, name: str) -> Any:
        is_protocol = name.startswith("__") and name.endswith("__")  # As pickle and NumPy ask for.
        if is_protocol or "_runner" not in vars(self):
            raise AttributeError(name)
        return objects_of(self._runner).attribute(self._number, name)

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *objects_of(self._runner).names(self._number)})

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        objects = objects_of(self._runner)
        if "__call__" not in objects.children(self._number):
            methods = [*(path for path, _ in objects.methods(self._number)), "signatures[...]"]
            raise ArgumentTypeError(
                f"it was saved without a __call__; call the model's {' or '.join(methods)}"
            )
        return objects.attribute(self._number, "__call__")(*args, **kwargs)

    def __repr__(self) -> str:
        names = list(objects_of(self._runner).children(self._number))
        return f"<part of a SavedModel with {names}>"


def objects_of(runner: Runner) -> Objects:
    return runner.made.get(Objects, lambda: Objects(state_of(runner)))


class Restored(NamedTuple):
    """Records an object, the name under which it was first reached, and its items then."""

    name: str
    value: Any
    items: Any


class Objects:
    """Restores objects by their numbers. The model itself is number 0."""

    def __init__(self, state: State) -> None:
        self._state = state
        self.restored: dict[int, Restored] = {}
        self._gaps = 0

    def children(self, number: int) -> dict[str, int]:
        if not self._state.objects.nodes:  # TensorFlow 1 saved none.
            return {}
        return {each.local_name: each.node_id for each in self._state.described(number).children}

    def _kind(self, number: int) -> str | None:
        state = self._state
        return state.described(number).WhichOneof("kind") if state.objects.nodes else None

    def names(self, number: int) -> list[str]:
        of_kind = {"asset": ["asset_path"], "resource": ["resource_handle"]}
        added = of_kind.get(self._kind(number) or "", ["variables", "trainable_variables"])
        return list(dict.fromkeys([*self.children(number), *added]))

    def attribute(self, number: int, name: str) -> Any:
        return self._state.runner.made.get((number, name), lambda: self._attribute(number, name))

    def _attribute(self, number: int, name: str) -> Any:
        if name in (children := self.children(number)):
            return self._restore(children[name], name)
        if name not in (names := self.names(number)):
            listed = [each for each in names if not each.startswith("_")]
            raise _NoSuchAttributeError(
                f'no attribute "{name}" was saved, only {listed}{did_you_mean(name, names)}'
            )
        if name in ("asset_path", "resource_handle"):
            return self._state.value(number)
        return [x for x in self._variables_within(number) if x.trainable or name == "variables"]

    def _restore(self, number: int, name: str) -> Any:
        """Fills lists and dicts without recursion, since they may hold each other."""
        fresh: dict[int, Restored] = {}
        pending: list[int] = []

        def get(number: int, name: str) -> Any:
            if number not in self.restored and number not in fresh:
                fresh[number] = Restored(name, self._new(number, name), None)
                pending.append(number)
            return (fresh.get(number) or self.restored[number]).value

        result = get(number, name)
        for holder in pending:
            if isinstance(items := fresh[holder].value, list | dict):
                for key, child in self.children(holder).items():
                    self._put(items, key, get(child, f"{name}[{key}]"))
                fresh[holder] = fresh[holder]._replace(items=items.copy())
        self.restored |= fresh  # After an error, no list stays half filled.
        return result

    def _new(self, number: int, name: str) -> Any:
        described, kind = self._state.described(number), self._kind(number)
        if kind in _FUNCTIONS:
            return self._method(number, name)
        if kind in ("variable", "constant"):
            return self._state.value(number)
        if described.user_object.identifier in (*_LISTS, _DICT):
            return {} if described.user_object.identifier == _DICT else []
        return ModelObject(self._state.runner, number)

    def _method(self, number: int, name: str) -> Method:
        from opwright._models.objects.methods import Method  # Serving need not import all that.

        return Method(self._state.runner, number, name)

    def _put(self, items: list[Any] | dict[str, Any], key: str, item: object) -> None:
        if isinstance(items, dict):
            items[key] = item
        elif key.isdecimal():  # None takes the place of what TensorFlow could not save.
            index = int(key[:18])
            self._gaps += max(index - len(items), 0)
            if self._gaps > _MAX_LIST_GAPS:
                raise ResourceExhaustedError(f"its lists lack more than {_MAX_LIST_GAPS:,} items")
            items += [None] * (index + 1 - len(items))
            items[index] = item

    def _variables_within(self, number: int) -> list[Variable[Any]]:
        if not self._state.objects.nodes:
            return list(self._state.variables.values())
        pending, seen = [number], {number}
        for holder in pending:
            found = [child for child in self.children(holder).values() if child not in seen]
            pending += dict.fromkeys(found)
            seen.update(found)
        numbers = [each for each in pending if self._kind(each) == "variable"]
        values = dict.fromkeys(map(self._state.value, numbers))
        return [value for value in values if isinstance(value, Variable)]

    def methods(self, number: int) -> Iterator[tuple[str, Method]]:
        """Yields an object's own methods, and then those of the objects that it holds directly."""
        own = self._offered(number)
        held = {
            f"{name}.{inner}": child
            for name, part in own.items()
            if self._kind(part) == "user_object" and name.isidentifier()
            for inner, child in self._offered(part).items()
        }
        for path, child in (own | held).items():
            if self._kind(child) in _FUNCTIONS:
                yield path, self._method(child, path)

    def _offered(self, number: int) -> dict[str, int]:
        return {
            name: child
            for name, child in self.children(number).items()
            if name == "__call__" or not (name.startswith("_") or name in _INTERNAL)
        }
