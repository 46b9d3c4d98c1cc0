"""What the parts of one loaded model share."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from opwright import _proto
from opwright._resources.limits import limited
from opwright._resources.node_state import Store
from opwright._session.session import Session
from opwright._tensors.context import PLAIN, changed
from opwright._types.arrays import Array


class Runner:
    """Runs a model's session with its assets fed, and keeps the run within the model's folder.

    Attributes:
        outline: Its MetaGraphDef, less what the graph holds. A pickle of release 0.1 has none.
        table_feeds: The handles of anonymous tables, whose nodes would make a new one in each run.
        made: What is built from the model on first use. A copy builds its own.
    """

    def __init__(
        self, session: Session, folder: Path, asset_feeds: Mapping[str, bytes], outline: bytes
    ) -> None:
        self.session = session
        self.folder = folder
        self.asset_feeds = asset_feeds
        self.outline = outline
        self.table_feeds: dict[str, Array] = {}
        self.made = Store()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"made": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"outline": b"", "table_feeds": {}} | state, made=Store())

    def read_outline(self) -> _proto.MetaGraphDef:
        return _proto.MetaGraphDef.FromString(self.outline)

    def confined(self) -> contextlib.AbstractContextManager[None]:
        return limited(
            folder=self.folder, assets=tuple(map(os.fsdecode, self.asset_feeds.values()))
        )

    def run(self, fetches: object, feeds: Mapping[Any, object], targets: Sequence[str] = ()) -> Any:
        feeds = {**self.asset_feeds, **self.table_feeds, **feeds}
        with self.confined():
            return self.session.run(fetches, feeds, targets=targets)


def eagerly() -> contextlib.AbstractContextManager[None]:
    """Leaves the current graph, device and tapes."""
    return changed(**PLAIN._asdict())
