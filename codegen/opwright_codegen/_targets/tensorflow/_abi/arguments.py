"""Converts a wrapper's arguments to what TensorFlow takes, as the op's OpDef prescribes."""

# TensorFlow ships no types, and the stubs that some users have leave out its inner modules.
# mypy: disable-error-code="import-untyped, import-not-found, attr-defined"
# pyright: reportMissingImports=false, reportMissingModuleSource=false
# pyright: reportAttributeAccessIssue=false

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.python.eager import context, execute

Values = Sequence[Any]


def _make_shape(value: Any, name: str) -> Any:
    """Returns a TensorShape. In a graph, None for an unknown rank would mean the default."""
    sizes: Any = execute.make_shape(value, name)
    return tf.TensorShape(sizes)


# For each kind of attr, its field in an AttrValue, and what checks and converts a value.
_KINDS: dict[str, tuple[str, Callable[[Any, str], Any]]] = {
    "bool": ("b", execute.make_bool),
    "float": ("f", execute.make_float),
    "func": ("func", lambda value, name: value),
    "int": ("i", execute.make_int),
    "shape": ("shape", _make_shape),
    "string": ("s", execute.make_str),
    "tensor": ("tensor", lambda value, name: tf.make_tensor_proto(value)),
    "type": ("type", execute.make_type),
}


def is_list(arg: Any) -> bool:
    return bool(arg.number_attr or arg.type_list_attr)


def adapted(
    call: Callable[..., Any],
    definition: Any,
    given: list[str],
    start: int,
    overrides: dict[str, Any],
) -> Callable[..., Any]:
    """Returns `call`, wrapped in whatever its values need before TensorFlow sees them.

    From `start` on, the values are the name and the value of each `given` attr.
    """
    attrs = {attr.name: attr for attr in definition.attr}
    known = set(given)
    for arg in definition.input_arg:
        known |= {arg.type_attr, arg.type_list_attr, arg.number_attr}
    # Attrs that were added after the package was generated keep their defaults.
    added = [item for name in attrs if name not in known for item in (name, None)]
    places = {name: start + 2 * index + 1 for index, name in enumerate(given)}
    overridden = [
        (places[name], _override(attrs[name], value)) for name, value in overrides.items()
    ]
    dtype_places = [places[name] for name in given if attrs[name].type == "type"]

    def adapt_and_call(*passed: Any) -> Any:
        values = [*passed, *added]
        for place, default in overridden:
            if values[place] is None:
                values[place] = default
        for place in dtype_places:
            if type(values[place]) is str:  # That would keep the call off TensorFlow's fast path.
                values[place] = _dtype_number(values[place])
        return call(*values)

    return adapt_and_call if added or overridden or dtype_places else call


@functools.cache
def _dtype_number(name: str) -> Any:
    return tf.as_dtype(name).as_datatype_enum


def _override(attr: Any, value: Any) -> Any:
    """Returns an ApiDef's default. The package has a tensor as the arguments that make it."""
    if attr.type == "list(tensor)":
        return [tf.make_tensor_proto(*item) for item in value]
    if attr.type == "shape":  # TensorFlow would take a bare None for the op's own default.
        return tf.TensorShape(value)
    return tf.make_tensor_proto(*value) if attr.type == "tensor" else value


def attr_values(definition: Any, flat: Values) -> dict[str, Any]:
    """Checks and converts attrs, whose names and values alternate. None means the default."""
    given = dict(zip(flat[::2], flat[1::2]))
    attrs = [attr for attr in definition.attr if attr.name in given]
    return {attr.name: _attr_value(definition, attr, given[attr.name]) for attr in attrs}


def attr_text(definition: Any, attr: Any, value: Any) -> str:
    """Returns a text that is the same for all spellings of one value. None means the default."""
    converted = _attr_value(definition, attr, value)
    items = converted if attr.type.startswith("list") else [converted]
    if "float" in attr.type:
        items = map(np.float32, items)
    elif "type" in attr.type:
        items = (tf.as_dtype(item).name for item in items)
    text = ", ".join(map(str, items))
    return f"[{text}]" if attr.type.startswith("list") else text


def _attr_value(definition: Any, attr: Any, value: Any) -> Any:
    kind = attr.type.removeprefix("list(").removesuffix(")")
    field, convert = _KINDS[kind]
    is_default = value is None and attr.HasField("default_value")
    if kind == attr.type:
        return convert(getattr(attr.default_value, field) if is_default else value, attr.name)
    items = list(getattr(attr.default_value.list, field)) if is_default else value
    return [convert(item, attr.name) for item in _listed(definition, attr, items)]


def eager_inputs(definition: Any, inputs: Values) -> tuple[list[Any], dict[str, Any]]:
    """Returns the inputs as a flat list of tensors, and the attrs that they determine."""
    args = {arg.name: arg for arg in definition.input_arg}
    groups = {
        name: _listed(definition, arg, value) if is_list(arg) else [value]
        for (name, arg), value in zip(args.items(), inputs)
    }
    attrs: dict[str, Any] = {}
    for name, arg in args.items():
        length = len(groups[name])
        if arg.number_attr and attrs.setdefault(arg.number_attr, length) != length:
            raise ValueError(
                f'{definition.name}: "{name}" has {length} tensors, '
                f"but an earlier list has {attrs[arg.number_attr]}"
            )
        if arg.type:
            groups[name] = [tf.convert_to_tensor(x, tf.as_dtype(arg.type)) for x in groups[name]]
    for attr in definition.attr:
        names = [
            name for name, arg in args.items() if attr.name in (arg.type_attr, arg.type_list_attr)
        ]
        if names:
            convert = _of_one_dtype if attr.type == "type" else _of_listed_dtypes
            attrs[attr.name], converted = convert(attr, [groups[name] for name in names])
            groups.update(zip(names, converted))
    return [tensor for group in groups.values() for tensor in group], attrs


def _of_one_dtype(attr: Any, groups: list[list[Any]]) -> tuple[Any, list[list[Any]]]:
    values = [value for group in groups for value in group]
    allowed = [tf.as_dtype(number) for number in attr.allowed_values.list.type]
    default = tf.as_dtype(attr.default_value.type) if attr.HasField("default_value") else None
    dtype, tensors = execute.args_to_matching_eager(values, context.context(), allowed, default)
    remaining = iter(tensors)
    return dtype, [[next(remaining) for _ in group] for group in groups]


def _of_listed_dtypes(attr: Any, groups: list[list[Any]]) -> tuple[Any, list[list[Any]]]:
    if len(groups) == 1:
        dtypes, tensors = execute.convert_to_mixed_eager_tensors(groups[0], context.context())
        return dtypes, [tensors]
    dtypes, groups = execute.args_to_mixed_eager_tensors(groups, context.context())
    return dtypes, groups


def _listed(definition: Any, part: Any, value: Any) -> list[Any]:
    if not isinstance(value, (list, tuple)):
        raise TypeError(f'{definition.name}: "{part.name}" must be a list, not {value!r}')
    return list(value)
