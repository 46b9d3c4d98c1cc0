"""Reads a model's assets into memory, so that the model does not change when its folder does."""

from __future__ import annotations

import contextlib
import functools
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from google.protobuf.message import DecodeError

from opwright import _proto
from opwright._base.errors import DataLossError, InvalidArgumentError, OpwrightError
from opwright._models.folder import layout
from opwright._models.folder.links import own_file
from opwright._wire import files


@dataclass
class Assets:
    """Holds the files of a model other than its graph and its checkpoint.

    Attributes:
        feeds: For each tensor that stands for an asset, the path that it is fed.
        by_path: The contents of each file, by the path under which the model's ops ask for it.
        by_place: The same, by the path within the model to which a save writes it.
        faults: Why some could not be read. That stops a save, and the runs that need them.
    """

    feeds: Mapping[str, bytes]
    by_path: dict[str, bytes] = field(default_factory=dict)
    by_place: dict[Path, bytes] = field(default_factory=dict)
    faults: list[OpwrightError] = field(default_factory=list)


def listed_assets(message: _proto.MetaGraphDef) -> Sequence[_proto.AssetFileDef]:
    packed = message.collection_def.get("saved_model_assets", _proto.CollectionDef()).any_list.value
    try:
        return message.asset_file_def or [_proto.AssetFileDef.FromString(a.value) for a in packed]
    except DecodeError:
        raise DataLossError("its list of assets is damaged") from None


def place_of(asset: _proto.AssetFileDef) -> Path:
    """Returns the path of an asset within its model."""
    place = Path(os.path.normpath(Path(layout.ASSETS, asset.filename)))
    if place.parts[:1] != (layout.ASSETS,) or "\0" in asset.filename:
        raise InvalidArgumentError(f'its asset "{asset.filename}" lies outside "assets"')
    return place


def files_within(path: Path) -> list[Path]:
    """Lists the file at a path, or else all the files in the folder there."""
    if not os.path.isdir(path):
        return [path]
    return [each for each in sorted(path.rglob("*")) if each.is_symlink() or not each.is_dir()]


def read_assets(graph_path: Path, message: _proto.MetaGraphDef, is_trusted: bool) -> Assets:
    """Reads a graph's assets. It raises for one that is not the model's own file."""
    folder, feeds = graph_path.parent, dict[str, bytes]()
    assets, read_once = Assets(feeds), functools.cache(files.read_bytes)
    for asset in listed_assets(message):
        path = folder / layout.ASSETS / asset.filename
        target = own_file(path, graph_path, is_trusted)
        feeds[asset.tensor_info.name] = bytes(target)
        try:
            for each in files_within(path):
                within = each.relative_to(path)
                contents = read_once(own_file(each, graph_path, is_trusted))
                assets.by_path[str(target / within)] = contents
                assets.by_place[place_of(asset) / within] = contents
        except OpwrightError as error:
            assets.faults.append(type(error)(str(error)))  # Without the frames that it holds.
    with contextlib.suppress(OpwrightError):  # Only Keras 2 needs it.
        metadata = own_file(folder / layout.KERAS_METADATA, graph_path, is_trusted)
        assets.by_place[Path(layout.KERAS_METADATA)] = files.read_bytes(metadata)
    return assets
