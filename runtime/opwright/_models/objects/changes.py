"""Finds the changes to a loaded model's objects that a save or a pickle would lose in silence."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from opwright._base.errors import FailedPreconditionError
from opwright._calls.variable import Variable
from opwright._models.objects.parts import ModelObject, objects_of
from opwright._models.state.runner import Runner
from opwright._models.state.values import state_of
from opwright._tensors import nest

# Programs add their own variables to these lists, or drop some, to choose what they train.
_LISTS_OF_VARIABLES = ("variables", "trainable_variables")


def require_no_changes(runner: Runner, root_attributes: Mapping[str, Any]) -> None:
    """Raises if a saved attribute or item was replaced, or a new one holds a variable."""
    for name in _changes(runner, root_attributes):
        raise FailedPreconditionError(
            f'"{name}" was set after loading, but only the values of the model\'s own variables '
            "can be stored; undo that and use assign, or save an ow.function that uses it"
        )


def _changes(runner: Runner, root_attributes: Mapping[str, Any]) -> Iterator[str]:
    yield from _changed_attributes(runner, 0, root_attributes)
    for number, (name, value, items) in list(objects_of(runner).restored.items()):
        if isinstance(value, ModelObject):
            yield from (f"{name}.{x}" for x in _changed_attributes(runner, number, vars(value)))
        elif items is not None and name not in _LISTS_OF_VARIABLES and _ids(value) != _ids(items):
            yield f"{name}[...]"


def _ids(items: list[Any] | dict[str, Any]) -> dict[Any, int]:
    return {k: id(x) for k, x in (items.items() if isinstance(items, dict) else enumerate(items))}


def _changed_attributes(runner: Runner, number: int, given: Mapping[str, Any]) -> Iterator[str]:
    objects = objects_of(runner)
    saved = objects.children(number)
    for name, value in given.items():
        if name in _LISTS_OF_VARIABLES:
            continue
        if name in saved:
            if value is not objects.attribute(number, name):
                yield name
        elif any(_is_foreign(runner, leaf) for leaf in nest.flatten(value)[0]):
            yield name


def _is_foreign(runner: Runner, value: object) -> bool:
    """Tells whether a value has state that is not the model's."""
    if isinstance(value, Variable):
        return all(value is not own for own in state_of(runner).variables.values())
    return isinstance(value, ModelObject) and value._runner is not runner
