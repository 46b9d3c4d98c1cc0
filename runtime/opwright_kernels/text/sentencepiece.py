"""SentencePiece's ops, on Google's own package, which is optional."""

from __future__ import annotations

import contextlib
import functools
import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

import opwright as ow
from opwright import Array, Output, Shape
from opwright_kernels.ragged._splits import splits_of
from opwright_kernels.state._resources import opened, shared
from opwright_kernels.strings._arrays import as_bytes, each, lengths, strings
from opwright_kernels.support.checks import require, require_indices, require_rank, scalar
from opwright_kernels.support.shapes import scalar_output
from opwright_kernels.text._tokens import columns, cut_into_rows, vectors

_SHAPE_FUNCTIONS: dict[str, Any] = {
    "SentencepieceOp": scalar_output,
    "SentencepieceVocabSizeOp": scalar_output,
    "SentencepieceTokenizeOp": vectors(2),
    "SentencepieceTokenizeWithOffsetsOp": vectors(4),
    "SentencepieceDetokenizeOp": lambda *_: (None,),
}
_LOOKUPS = "SentencepieceIdToStringOp", "SentencepieceStringToIdOp"
_WITH_OFFSETS = "serialized_proto"
# What we read of that. The package's own classes for it need the newest protobuf.
_SCHEMA = """
name: "ways.proto"
message_type {
  name: "Piece"
  field { name: "text" number: 1 label: LABEL_OPTIONAL type: TYPE_BYTES }
  field { name: "id" number: 2 label: LABEL_OPTIONAL type: TYPE_UINT32 }
  field { name: "start" number: 4 label: LABEL_OPTIONAL type: TYPE_UINT32 }
  field { name: "end" number: 5 label: LABEL_OPTIONAL type: TYPE_UINT32 }
}
message_type {
  name: "Way"
  field { name: "pieces" number: 2 label: LABEL_REPEATED type: TYPE_MESSAGE type_name: "Piece" }
}
message_type {
  name: "Ways"
  field { name: "ways" number: 1 label: LABEL_REPEATED type: TYPE_MESSAGE type_name: "Way" }
}
"""

ow.not_differentiable(*_SHAPE_FUNCTIONS, *_LOOKUPS)
for _name, _function in _SHAPE_FUNCTIONS.items():
    ow.shape_function(_name)(_function)


@ow.shape_function(*_LOOKUPS)
def lookup_shape(_: Output, x: Output) -> Shape:
    return x.shape


@dataclass(eq=False)
class Model:
    """Holds the SentencePiece model that a handle stands for."""

    processor: Any


@contextlib.contextmanager
def _reported() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise ValueError(f"SentencePiece says: {error}") from None


def _load(model: str) -> Model:
    try:
        from sentencepiece import SentencePieceProcessor
    except ImportError:
        raise ow.UnimplementedError(
            'the op needs SentencePiece; install "opwright[text]"'
        ) from None
    require(model, "model must hold the bytes of a SentencePiece model")
    with _reported():
        return Model(SentencePieceProcessor(model_proto=as_bytes(model)))


def _processor(handle: Array) -> Any:
    return opened(handle, Model, "a SentencePiece model").processor


@ow.kernel("SentencepieceOp")
def load(*, model: str, container: str, node_state: ow.NodeState, **attrs: Any) -> Model:
    name = attrs["shared_name"] or (attrs["use_node_name_sharing"] and node_state.name) or ""
    return shared(node_state, "sentencepiece", container, name, lambda: _load(model))


@functools.cache
def _messages() -> dict[str, Any]:
    from google.protobuf import descriptor_pb2, message_factory, text_format

    file = text_format.Parse(_SCHEMA, descriptor_pb2.FileDescriptorProto())
    return message_factory.GetMessages([file])


def _for_each(setting: Array, name: str, count: int) -> list[Any]:
    require(setting.shape in ((), (count,)), f"{name} must be a scalar or hold {count} values")
    return list(np.broadcast_to(setting, count).tolist())


def _encoded(
    processor: Any, x: Array, nbest_size: Array, alpha: Array, return_nbest: bool, kind: Any
) -> Iterator[Any]:
    """Returns each row's pieces, as the package's `return_type` of that kind."""
    if return_nbest:
        require(scalar(nbest_size, "nbest_size") >= 1, "return_nbest needs a positive nbest_size")
    settings = _for_each(nbest_size, "nbest_size", x.size), _for_each(alpha, "alpha", x.size)
    is_message = kind == _WITH_OFFSETS
    with _reported():
        for text, count, power in zip(x.flat, *settings, strict=True):
            if return_nbest:
                ways = processor.nbest_encode(text, nbest_size=count, return_type=kind)
                yield from _messages()["Ways"].FromString(ways).ways if is_message else ways
            else:
                draw = {"enable_sampling": count not in (0, 1), "nbest_size": count, "alpha": power}
                way = processor.encode(text, return_type=kind, **draw)
                yield _messages()["Way"].FromString(way) if is_message else way


def _markers(processor: Any, add_bos: Array, add_eos: Array, out_type: Any) -> Iterator[list[Any]]:
    """Returns what goes before a row and what after.

    The package would add them after reversing it.
    """
    for name, wanted in ("add_bos", add_bos), ("add_eos", add_eos):
        number = processor.bos_id() if name == "add_bos" else processor.eos_id()
        numbers = [number] if scalar(wanted, name) else []
        require(-1 not in numbers, f"{name} is true, but the model has no such marker")
        yield numbers if out_type == "int32" else [_piece(processor, n) for n in numbers]


def _piece(processor: Any, number: int) -> bytes:
    return as_bytes(processor.id_to_piece(number))


def _step(reverse: Array) -> int:
    return -1 if scalar(reverse, "reverse") else 1


@ow.kernel("SentencepieceTokenizeOp")
def tokenize(
    handle: Array, x: Array, nbest_size: Array, alpha: Array, *options: Array, **attrs: Any
) -> tuple[Array, Array]:
    processor, (add_bos, add_eos, reverse) = _processor(handle), options
    before, after = _markers(processor, add_bos, add_eos, attrs["out_type"])
    kind, step = int if attrs["out_type"] == "int32" else bytes, _step(reverse)
    encoded = _encoded(processor, x, nbest_size, alpha, attrs["return_nbest"], kind)
    rows = [[*before, *row, *after][::step] for row in encoded]
    values = np.fromiter(itertools.chain.from_iterable(rows), attrs["out_type"].numpy)
    return values, splits_of(lengths(rows), attrs["Tsplits"].numpy)


@ow.kernel("SentencepieceTokenizeWithOffsetsOp")
def tokenize_with_offsets(
    handle: Array, x: Array, nbest_size: Array, alpha: Array, *options: Array, **attrs: Any
) -> tuple[Array, ...]:
    processor, (add_bos, add_eos, reverse) = _processor(handle), options
    before, after = _markers(processor, add_bos, add_eos, attrs["out_type"])
    wants_ids, step = attrs["out_type"] == "int32", _step(reverse)
    rows = [
        [
            *((marker, 0, 0) for marker in before),
            *((p.id if wants_ids else p.text, p.start, p.end) for p in row.pieces),
            *((marker, 0, 0) for marker in after),
        ][::step]
        for row in _encoded(processor, x, nbest_size, alpha, attrs["return_nbest"], _WITH_OFFSETS)
    ]
    splits, values, starts, ends = columns(rows, attrs["out_type"].numpy, np.int64, np.int64)
    return values, splits.astype(attrs["Tsplits"].numpy), starts, ends


@ow.kernel("SentencepieceDetokenizeOp")
def detokenize(handle: Array, values: Array, splits: Array, *options: Array) -> Array:
    processor, step = _processor(handle), _step(options[-1])
    require_rank(values, "input_values", 1)
    if values.dtype != object:
        require_indices(values, processor.vocab_size(), "input_values")
    rows = cut_into_rows(values, splits, "input_splits")
    with _reported():
        return strings(processor.decode(row[::step], return_type=bytes) for row in rows)


@ow.kernel("SentencepieceVocabSizeOp")
def vocab_size(handle: Array) -> np.int32:
    return np.int32(_processor(handle).vocab_size())


@ow.kernel("SentencepieceIdToStringOp")
def id_to_string(handle: Array, ids: Array) -> Array:
    processor = _processor(handle)
    require_indices(ids, processor.vocab_size(), "input")
    return each(lambda number: _piece(processor, number), ids)


@ow.kernel("SentencepieceStringToIdOp")
def string_to_id(handle: Array, pieces: Array) -> Array:
    return each(_processor(handle).piece_to_id, pieces, np.int32)
