"""Holds the session and the files that the parts of one loaded model share."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from opwright import _proto
from opwright._base.errors import OpwrightError
from opwright._models.folder import layout
from opwright._models.folder.assets import Assets, read_assets
from opwright._models.graph_def import confine_graph
from opwright._resources.node_state import Store
from opwright._resources.paths import FileAccess
from opwright._session.session import Session
from opwright._tensors.context import PLAIN, changed
from opwright._types.arrays import Array


class Runner:
    """Runs a model's session with its assets fed.

    Attributes:
        outline: Its MetaGraphDef, less what the graph holds. A pickle of release 0.1 has none.
        table_feeds: The handles of anonymous tables, whose nodes would make a new one in each run.
        trainable: By node, whether tapes watch a variable. It is kept here for copies to have.
        made: What is built from the model on first use. A copy builds its own.
    """

    def __init__(self, session: Session, folder: Path, assets: Assets, outline: bytes) -> None:
        self.session = session
        self.folder = folder
        self.assets = assets
        self.outline = outline
        self.table_feeds: dict[str, Array] = {}
        self.trainable: dict[str, bool] = {}
        self.made = Store()

    def confine(self, is_trusted: bool) -> None:
        """Puts the model's graph under the folder rule."""
        prefix = layout.checkpoint_prefix(self.folder)
        access = FileAccess(self.folder, self.assets.by_path, prefix, is_trusted)
        confine_graph(self.session.graph, access)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"made": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(
            {"outline": b"", "table_feeds": {}, "trainable": {}} | state, made=Store()
        )
        if "assets" not in state:  # Releases 0.1 and 0.2 left the assets in the folder.
            self.folder = Path(self.folder)
            self.assets = Assets(vars(self).pop("asset_feeds"))
            graph_path = layout.graph_file(self.folder) or self.folder / layout.GRAPH_FILES[0]
            try:
                found = read_assets(graph_path, self.read_outline(), is_trusted=False)
                self.assets = dataclasses.replace(found, feeds=self.assets.feeds)
            except OpwrightError as error:
                self.assets.faults.append(error)
            self.confine(is_trusted=False)

    def read_outline(self) -> _proto.MetaGraphDef:
        return _proto.MetaGraphDef.FromString(self.outline)

    def run(self, fetches: object, feeds: Mapping[Any, object], targets: Sequence[str] = ()) -> Any:
        feeds = {**self.assets.feeds, **self.table_feeds, **feeds}
        return self.session.run(fetches, feeds, targets=targets)


def eagerly() -> contextlib.AbstractContextManager[None]:
    """Leaves the current graph, device and tapes."""
    return changed(**PLAIN._asdict())
