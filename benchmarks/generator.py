"""Times the generator on TensorFlow's whole registry, and the import of what it writes."""

import compileall
import os
import re
import resource
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks.measure import Finished, Row, apart, best_runs, best_time, run_python

EARLIER = "35b16db"

ROOT = Path(__file__).parent.parent
_SOURCE_ROOTS = ("codegen", "runtime")
_WORK = "Generate TensorFlow's ops"
_OP_NAME = re.compile(r'(?:^  name|graph_op_name): "[\w>]+', re.MULTILINE)


def generate(ops: Path, out: Path, *, cold: bool) -> Finished:
    with tempfile.TemporaryDirectory() as empty:
        kept = os.environ["OPWRIGHT_CACHE_DIR"]
        if cold:
            shutil.rmtree(out, ignore_errors=True)
            os.environ["OPWRIGHT_CACHE_DIR"] = empty
        try:
            return run_python("-m", "opwright_codegen", "generate", "--ops", ops, "--out", out)
        finally:
            os.environ["OPWRIGHT_CACHE_DIR"] = kept


def registry(scratch: Path) -> Path:
    if not (ops := scratch / "ops.pbtxt").exists():
        run_python("-m", "opwright_codegen", "extract", "--out", ops)
    return ops


def _tensorflows_generator() -> float:
    from tensorflow.python.client import pywrap_tf_session as api
    from tensorflow.python.framework import _pywrap_python_op_gen as generator

    ops = api.TF_GetBuffer(api.TF_GetAllOpList())
    return best_time(lambda: generator.GetPythonWrappers(ops)).seconds


@dataclass(frozen=True)
class _Generator:
    """Runs the generator whose source is in `tree`, with `folder` for its package and cache."""

    tree: Path
    folder: Path

    def cpu_seconds(self, ops: Path, target: str, *, cold: bool = False) -> float:
        """Counts the time of the processes that it starts, too."""
        if cold:
            shutil.rmtree(self.folder, ignore_errors=True)
        paths = f"--ops={ops}", f"--out={self.folder / 'all_ops'}"
        return command_seconds(self.tree, self.folder, "generate", f"--target={target}", *paths)


def command_seconds(tree: Path, folder: Path, *arguments: str) -> float:
    """Returns the CPU time of the command whose source is in `tree`, with its cache in `folder`."""
    roots = os.pathsep.join(str(tree / root) for root in _SOURCE_ROOTS)
    variables = {"PYTHONPATH": roots, "OPWRIGHT_CACHE_DIR": str(folder / "cache")}
    command = [sys.executable, "-m", "opwright_codegen", *arguments]
    before = _childrens_seconds()
    subprocess.run(command, env=os.environ | variables, capture_output=True, check=True)
    return _childrens_seconds() - before


def _childrens_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def earlier_tree(scratch: Path) -> Path:
    """Unpacks the release to compare with, which runs on today's dependencies."""
    tree, archive = scratch / EARLIER, scratch / "earlier.zip"
    command = ["git", "archive", f"--output={archive}", EARLIER, *_SOURCE_ROOTS]
    subprocess.run(command, cwd=ROOT, check=True)
    shutil.unpack_archive(archive, tree)
    compileall.compile_dir(tree, quiet=1)
    return tree


def generation(scratch: Path) -> Iterator[Row]:
    text, ops = registry(scratch).read_text("utf-8"), scratch / "edited.pbtxt"
    text = re.sub(r"#.*lacks_raw_op.*\n", "", text)  # The earlier commit cannot read these.
    sides = _Generator(ROOT, scratch / "now"), _Generator(earlier_tree(scratch), scratch / "then")

    def row(work: str, target: str, texts: list[str], goal: float, *, cold: bool = False) -> Row:
        """Gives each text to both sides in turn, and compares their best times."""
        turns = []
        for each in texts:
            ops.write_text(each, "utf-8")
            turns.append([side.cpu_seconds(ops, target, cold=cold) for side in sides])
        ours, theirs = map(min, zip(*turns, strict=True))
        work = f"{_WORK} for `{target}`, {work}"
        return Row(work, f"commit {EARLIER}", ours, theirs, goal, is_detail=True)

    name = 'name: "MatMul"\n'
    edits = [text.replace(name, f'{name}  summary: "Edit {number}."\n') for number in range(6)]
    for target in ("python", "tensorflow"):
        yield (cold := row("cold", target, [text] * 3, 0.2, cold=True))
        if target == "tensorflow":
            yield Row(
                cold.work,
                "TensorFlow's C++ generator",
                cold.ours,
                apart(_tensorflows_generator),
                None,
            )
        yield row("nothing changed", target, [text] * 12, 1)
        yield row("one op changed", target, edits, 0.75)
    copies = "".join(_OP_NAME.sub(rf"\g<0>Copy{number}", text) for number in range(10))
    yield row("ten copies, cold", "python", [copies], 1, cold=True)


def importing(scratch: Path) -> Iterator[Row]:
    generate(registry(scratch), scratch / "all_ops", cold=False)
    use = "from {} import raw_ops; assert raw_ops.AddV2(x=1.0, y=2.0).item() == 3"
    scripts = ["import numpy", use.format("opwright_ops"), use.format("all_ops")]
    numpy, standard, whole = (run.seconds for run in best_runs(scripts, 30, cwd=scratch))
    yield Row("Import the standard ops and run one", "`import numpy`", standard, numpy, 1.3)
    work = "Import all TensorFlow's ops and run one"
    yield Row(work, "`import numpy`", whole, numpy, 1.6, is_detail=True)
