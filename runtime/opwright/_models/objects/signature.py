"""Calls a SavedModel's signatures, which are its entry points with named inputs and outputs."""

from __future__ import annotations

import copy
import dataclasses
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from opwright import _proto
from opwright._base.errors import (
    InvalidArgumentError,
    NotFoundError,
    OpwrightError,
    did_you_mean,
    located,
)
from opwright._base.public import public
from opwright._graphs.graph import Graph
from opwright._graphs.nodes import GraphTensor
from opwright._models.calling.arguments import as_input
from opwright._models.calling.structures import type_text
from opwright._models.state.runner import Runner
from opwright._models.state.values import state_of
from opwright._tensors import nest as _nest
from opwright._tensors.context import current, in_tf_function
from opwright._tensors.convert import as_tensor, is_tensorflow_value
from opwright._tensors.device import DeviceTensor
from opwright._tensors.tensor import Output
from opwright._types.dtypes import DType
from opwright._types.shapes import Shape, compatible
from opwright._wire.tensor_proto import read_shape, read_tensor

if TYPE_CHECKING:
    from opwright._models.calling.inner_tensors import Opened


@public
@dataclasses.dataclass(frozen=True)
class TensorInfo:
    """An input or an output of a signature.

    Attributes:
        kind: "dense" for one array. "sparse" is a tuple of indices, values and a dense shape, and
            "composite" a tuple of components: for a ragged tensor, values and then row splits.
        dtype: The type of the values.
        shape: What the model says of the shape.
        tensors: The names of the graph's tensors that hold it.
    """

    kind: str
    dtype: DType[Any]
    shape: Shape
    tensors: tuple[str, ...]

    def __str__(self) -> str:
        described = type_text(self.dtype, self.shape)
        return described if self.kind == "dense" else f"{self.kind} {described}"


def _read_info(message: _proto.TensorInfo, graph: Graph) -> TensorInfo:
    if message.HasField("composite_tensor"):
        parts = [_read_info(part, graph) for part in message.composite_tensor.components]
        if not parts:
            raise InvalidArgumentError("a composite tensor has no components")
        tensors = tuple(name for part in parts for name in part.tensors)
        return TensorInfo("composite", parts[0].dtype, None, tensors)
    kind, values = "dense", message.name
    tensors = (values,)
    if message.HasField("coo_sparse"):
        sparse = message.coo_sparse
        kind, values = "sparse", sparse.values_tensor_name
        tensors = sparse.indices_tensor_name, values, sparse.dense_shape_tensor_name
    shape = read_shape(message.tensor_shape) if message.HasField("tensor_shape") else None
    dtypes = {name: graph.tensor(name).dtype for name in tensors}
    return TensorInfo(kind, dtypes[values], shape, tensors)


def info_of(tensor: Output[Any]) -> TensorInfo:
    return TensorInfo("dense", tensor.dtype, tensor.shape, (tensor.name,))


def tensor_names(infos: Mapping[str, TensorInfo]) -> list[str]:
    return [name for info in infos.values() for name in info.tensors]


@public
class Signature:
    """A function of a SavedModel. Call it with its inputs as keywords, from any thread.

    Attributes:
        name: Its key in the model's `signatures`.
        inputs: What it takes, by keyword.
        outputs: What the dict that it returns holds.
    """

    def __init__(self, name: str, message: _proto.SignatureDef, runner: Runner) -> None:
        graph = runner.session.graph
        self.name = name
        self.inputs: Mapping[str, TensorInfo] = {
            key: _read_info(message.inputs[key], graph) for key in sorted(message.inputs)
        }
        self.outputs: Mapping[str, TensorInfo] = {
            key: _read_info(message.outputs[key], graph) for key in sorted(message.outputs)
        }
        self._fetches = _fetches(self.outputs)
        self._defaults = {key: read_tensor(value).array for key, value in message.defaults.items()}
        self._required = {
            key
            for key, info in self.inputs.items()
            if graph.tensor(info.tensors[0]).op.type != "PlaceholderWithDefault"
        }
        self._runner = runner

    def __call__(self, /, *unnamed: object, **inputs: object) -> dict[str, Any]:
        """Takes arrays, or lists and numbers that fit the dtypes, and returns arrays.

        Under a tape and while a function is traced it returns tensors instead. As in TensorFlow, a
        signature with one input also takes it without its keyword.
        """
        try:
            if unnamed and (inputs or len(unnamed) != 1 or len(self.inputs) != 1):
                raise InvalidArgumentError("pass each input by its keyword")
            inputs |= zip(self.inputs, unnamed, strict=False)
            feeds = self._feeds({**self._defaults, **inputs})
            outputs: dict[str, Any]
            if _wants_tensors(feeds.values()):
                outputs = self._call_on_tensors(feeds)
            else:
                outputs = self._runner.run(self._fetches, feeds)
        except OpwrightError as error:
            raise located(error, str(self)) from error.__cause__
        return outputs

    def _call_on_tensors(self, feeds: Mapping[str, object]) -> dict[str, Any]:
        from opwright._models.calling.lifting import lifted  # Serving needs no gradients.

        graph, inputs = self._runner.session.graph, {}
        for name in sorted(feeds):
            fed = graph._own_tensor(name)
            try:
                tensor = inputs[fed] = as_input(feeds[name], fed.dtype)
                if not compatible(tensor.shape, fed.shape):
                    raise InvalidArgumentError(
                        f"has shape {tensor.shape}, but must have {fed.shape}"
                    )
            except OpwrightError as error:
                raise located(error, f'the feed of "{name}"') from None
        shapes = {
            graph._own_tensor(name): info.shape if info.kind == "dense" else None
            for info in self.outputs.values()
            for name in info.tensors
        }
        outputs = lifted(self._runner, tuple(inputs), shapes)(list(inputs.values()))
        found = dict(zip(shapes, outputs, strict=True))
        results: dict[str, Any] = _nest.map_leaves(
            lambda name: found[graph._own_tensor(name)], self._fetches
        )
        return results

    @property
    def inner_tensors(self) -> Mapping[str, TensorInfo]:
        """The tensors that it computes on its way, by the names that `with_outputs` takes."""
        return {name: info_of(tensor) for name, tensor in self._opened().tensors.items()}

    def with_outputs(self, *names: str) -> Signature:
        """Returns a signature of the same model and inputs that gives other tensors.

        Args:
            names: Each is one of its outputs, of its `inner_tensors` or of the tensors of the
                model's graph, where ":0" may be left out. They are the keys of the new results.
        """
        opened, graph, outputs = self._opened(), self._runner.session.graph, {}
        for name in names:
            if info := self.outputs.get(name):
                tensors = tuple([opened.fetched[graph._own_tensor(x)].name for x in info.tensors])
                outputs[name] = dataclasses.replace(info, tensors=tensors)
            elif (tensor := opened.tensors.get(name if ":" in name else f"{name}:0")) is not None:
                outputs[name] = info_of(tensor)
            elif name.partition(":")[0] in graph._nodes:
                outputs[name] = info_of(graph.tensor(name))
            else:
                raise NotFoundError(
                    f'{self.name} has no tensor "{name}"{did_you_mean(name, opened.tensors)}; '
                    "see its inner_tensors, or `opwright inspect --tensors`"
                )
        other = copy.copy(self)
        other.outputs, other._fetches = outputs, _fetches(outputs)
        return other

    def _opened(self) -> Opened:
        from opwright._models.calling.inner_tensors import Opened

        graph = self._runner.session.graph
        required = {key: self.inputs[key] for key in self._required}
        fed, fetched = (
            tuple(map(graph._own_tensor, tensor_names(infos))) for infos in (required, self.outputs)
        )
        return self._runner.made.get(
            (Opened, frozenset(fed), fetched), lambda: Opened(state_of(self._runner), fed, fetched)
        )

    def _feeds(self, inputs: Mapping[str, Any]) -> dict[str, object]:
        feeds: dict[str, object] = {}
        for key, value in inputs.items():
            if (info := self.inputs.get(key)) is None:
                raise InvalidArgumentError(f'"{key}" is no input{did_you_mean(key, self.inputs)}')
            parts = (value,) if info.kind == "dense" else value
            if not isinstance(parts, tuple | list) or len(parts) != len(info.tensors):
                raise InvalidArgumentError(
                    f'"{key}" is {info.kind}, so it must be a tuple of {len(info.tensors)} arrays'
                )
            feeds.update(zip(info.tensors, parts, strict=True))
        if missing := sorted(self._required - inputs.keys()):
            raise InvalidArgumentError(f"the call lacks {', '.join(missing)}")
        return feeds

    def __str__(self) -> str:
        return f"{self.name}({_listed(self.inputs)})"

    def __repr__(self) -> str:
        return f"<Signature {self} -> {{{_listed(self.outputs)}}}>"


def _fetches(outputs: Mapping[str, TensorInfo]) -> dict[str, str | tuple[str, ...]]:
    return {key: x.tensors[0] if x.kind == "dense" else x.tensors for key, x in outputs.items()}


def _wants_tensors(inputs: Iterable[object]) -> bool:
    context = current.get()
    is_tracing = context.graph._is_body if context.graph else in_tf_function()
    return is_tracing or bool(context.recorders) or any(map(_is_followed, inputs))


def _is_followed(value: object) -> bool:
    """Tells whether an input belongs to a graph, or is watched by TensorFlow's tape."""
    x = as_tensor(value) if is_tensorflow_value(value) else value
    is_watched = isinstance(x, DeviceTensor) and x._device._is_watched(x._handle)
    return is_watched or type(x) is GraphTensor


def _listed(infos: Mapping[str, TensorInfo]) -> str:
    return ", ".join(f"{key}: {info}" for key, info in infos.items())
