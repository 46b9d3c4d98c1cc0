"""Measures opwright beside its peers, checks that the results agree, and prints each ratio."""

import argparse
import os
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks import (
    calls,
    cpp,
    families,
    generator,
    models,
    op_library,
    report,
    scaling,
    tables,
)
from benchmarks.measure import Row

PAGE = Path(__file__).parent.parent / "docs/performance.md"


def groups(scratch: Path, model_folder: Path) -> dict[str, Callable[[], Iterator[Row]]]:
    return {
        "models": partial(models.warm_runs, model_folder),
        "start": partial(models.first_result, model_folder),
        "import": partial(generator.importing, scratch),
        "small": calls.small_ops,
        "everyday": calls.everyday_calls,
        "functions": calls.public_functions,
        "large": calls.large_ops,
        "families": families.large_inputs,
        "library": partial(op_library.library_calls, scratch),
        "build": calls.building,
        "tape": calls.tape,
        "tables": tables.sparse_steps,
        "generate": partial(generator.generation, scratch),
        "cpp": partial(cpp.reading, scratch),
        "scaling": partial(scaling.scaling, scratch),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=groups(Path(), Path()), help="groups to run")
    parser.add_argument("--write", action="store_true", help="put the rows in docs/performance.md")
    parser.add_argument("--models", type=Path, help="where the models are kept between runs")
    options = parser.parse_args()
    if options.write and options.only:
        parser.error("--write takes all figures from one run, so it cannot go with --only")
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ |= {"TF_CPP_MIN_LOG_LEVEL": "3", "OPWRIGHT_CACHE_DIR": f"{scratch}/cache"}
        every = groups(Path(scratch), (options.models or Path(scratch)).resolve())
        for name in options.only or every:
            for row in every[name]():
                rows.append(row)
                print(report.terminal_line(row), flush=True)
            if options.write:  # After each group, so that a failure loses no earlier one.
                report.write(PAGE, rows)


if __name__ == "__main__":
    main()
