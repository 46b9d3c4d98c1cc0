"""Reads a model's inputs from NumPy's files, and writes its results to one."""

from __future__ import annotations

import zipfile
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import opwright as ow
from opwright._doors.files import reading, replacing


def read_inputs(arguments: Sequence[str], names: Collection[str]) -> dict[str, ow.Array]:
    """Reads arguments of the form NAME=FILE.npy, FILE.npz or, for a lone input, FILE.npy."""
    inputs: dict[str, ow.Array] = {}
    for argument in arguments:
        name, _, path = ("", "", argument) if Path(argument).exists() else argument.partition("=")
        name, path = (name, path) if path else ("", name)
        arrays = _load(path)
        if name and list(arrays) != [""]:
            raise ow.InvalidArgumentError(f'"{path}" names its own arrays; leave out "{name}="')
        for key, array in arrays.items():
            if not key and not name and len(names) != 1:
                raise ow.InvalidArgumentError(
                    f'write NAME={path} to say which input it is; there are {", ".join(names)}'
                )
            if inputs.setdefault(key or name or next(iter(names)), array) is not array:
                raise ow.InvalidArgumentError(f'"{path}" gives an input for the second time')
    return inputs


def _load(path: str) -> dict[str, ow.Array]:
    with reading(path) as file:
        try:
            loaded = np.load(file, allow_pickle=False)
            named = {"": loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
            return {name: array.view() for name, array in named.items()}  # A zip may hold more.
        except Exception:  # NumPy lets through whatever zipfile, zlib and Python's parser raise.
            raise ow.DataLossError(
                f'"{path}" is not a whole .npy or .npz file, or holds pickled objects; '
                'save strings with the dtype "S" or "U"'
            ) from None


def joined_inputs(
    arrays: Mapping[str, ow.Array], inputs: Mapping[str, ow.TensorInfo]
) -> dict[str, object]:
    """Joins the arrays NAME/0, NAME/1 and so on into one sparse or composite input."""
    joined: dict[str, object] = dict(arrays)
    for name, info in inputs.items():
        if info.kind != "dense":
            parts = [f"{name}/{i}" for i in range(len(info.tensors))]
            if not all(part in arrays for part in parts):
                raise ow.InvalidArgumentError(f'"{name}" is {info.kind}; give {", ".join(parts)}')
            joined[name] = tuple(map(joined.pop, parts))
    return joined


def flat_results(results: Mapping[str, Any]) -> dict[str, ow.Array]:
    """Splits each sparse or composite result into the arrays NAME/0, NAME/1 and so on."""
    flat: dict[str, ow.Array] = {}
    for name, value in results.items():
        is_composite = isinstance(value, tuple)
        flat |= {f"{name}/{i}": x for i, x in enumerate(value)} if is_composite else {name: value}
    return flat


def write_results(path: Path, results: Mapping[str, ow.Array]) -> None:
    # np.savez takes names as keywords, which rules out an output that is named "file".
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        for name, array in results.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, _storable(name, array), allow_pickle=False)


def _storable(name: str, array: ow.Array) -> ow.Array:
    """Converts an array for NumPy's files, which hold neither objects nor ml_dtypes' floats."""
    if array.dtype != object:
        return array.astype(np.float32) if array.dtype.type.__module__ != "numpy" else array
    if not all(isinstance(item, bytes) for item in array.flat):
        raise ow.InvalidArgumentError(
            f'"{name}" is a resource or a variant, which no file can hold'
        )
    if any(item.endswith(b"\0") for item in array.flat):
        raise ow.InvalidArgumentError(
            f'a string of "{name}" ends in a zero byte, which an .npz file would lose; '
            "print it, or call the model from Python"
        )
    return array.astype(np.bytes_)
