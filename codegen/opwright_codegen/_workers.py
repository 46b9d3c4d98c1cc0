"""Does a slow job on many texts: only on those that are new, and side by side if they are many."""

import gc
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

import click

from opwright_codegen._cache import Cache

Job = Callable[[str], bytes]

# Below this many characters, starting processes costs more than it saves.
_MUCH_TEXT = 200_000
_MAX_PROCESSES = 8


@dataclass(frozen=True)
class Workers:
    cache: Cache = field(default_factory=Cache)
    parallel: bool = False

    def map(self, label: str, job: Job, salt: str, texts: Iterable[str]) -> dict[str, bytes]:
        """The result for each text. `salt` tells this job's results from others in the cache."""
        known = {text: self.cache.get(salt + text) for text in texts}
        done = {text: result for text, result in known.items() if result is not None}
        todo = [text for text in known if text not in done]
        size = sum(map(len, todo))
        is_much = size >= _MUCH_TEXT
        results = _side_by_side(job, todo) if is_much and self.parallel else map(job, todo)
        hidden = not (is_much and sys.stderr.isatty())
        with click.progressbar(length=size, label=label, file=sys.stderr, hidden=hidden) as bar:
            for text, result in zip(todo, results, strict=True):
                done[text] = self.cache.put(salt + text, result)
                bar.update(len(text))
        return done


def _side_by_side(job: Job, texts: list[str]) -> Iterator[bytes]:
    import multiprocessing  # Most runs have too little to do to need it.

    count = min(multiprocessing.cpu_count(), _MAX_PROCESSES)
    with multiprocessing.Pool(count, _tune_collector) as pool:
        yield from pool.imap(job, texts, chunksize=16)


def _tune_collector() -> None:
    """Saves a tenth: what a worker inherits lives on, and what it makes dies young."""
    gc.freeze()
    gc.set_threshold(5000)
