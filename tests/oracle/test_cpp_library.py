"""From C++ to a package that runs: by `init --cpp`, by the docs, and in the example."""

import contextlib
import os
import re
import shutil
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

from processes import AWAY_FROM_OUR_PROJECT, run
from test_docs import blocks
from type_checkers import CHECKERS, HEADER, check_types

tf = pytest.importorskip("tensorflow")
pytestmark = pytest.mark.skipif(not shutil.which("c++"), reason="needs a C++ compiler")
needs_uv = pytest.mark.skipif(not shutil.which("uv"), reason="builds and installs with uv")

ROOT = Path(__file__).parents[2]
TRAINING = """
import importlib.util
import keras, my_ops, numpy as np

assert not importlib.util.find_spec("opwright")
inputs = keras.Input((2,))
dense = keras.layers.Dense(2, kernel_initializer="ones", use_bias=False)
model = keras.Model(inputs, keras.layers.Lambda(my_ops.zero_out)(dense(inputs)))
model.compile(keras.optimizers.SGD(0.1), "mse")
model.fit(np.ones((1, 2)), np.zeros((1, 2)), epochs=1, verbose=0)
np.testing.assert_allclose(dense.kernel, [[0.8, 1], [0.8, 1]], rtol=1e-6)
"""


def output_of(*command, cwd, with_errors=False):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = run(*command, cwd=cwd, env=AWAY_FROM_OUR_PROJECT | {"PATH": path})
    return done.stdout + done.stderr if with_errors else done.stdout


@needs_uv
def test_wheel_of_a_new_library_trains_in_keras_without_opwright(tmp_path):
    [start] = [code for *_, code in blocks(ROOT / "docs/cpp-library.md") if "init --cpp" in code]
    output = output_of("bash", "-ec", start, cwd=tmp_path, with_errors=True)
    assert "2 passed" in output and "-Wdeprecated" not in output
    [wheel] = tmp_path.glob("my_ops/dist/my_ops-0.1.0-py3-none-*.whl")
    assert not wheel.stem.endswith("any")
    with zipfile.ZipFile(wheel) as archive:
        libraries = {name for name in archive.namelist() if name.endswith(".so")}
    assert libraries == {"my_ops/_ops.2.19.so", "my_ops/_ops.2.22.so"}
    with tarfile.open(wheel.with_name("my_ops-0.1.0.tar.gz")) as sdist:
        assert not [name for name in sdist.getnames() if name.endswith(".so")]
    fresh = "uv", "run", "--isolated", "--no-project", "--python", sys._base_executable
    for release in "2.19", "2.22":
        packages = "--with", wheel, "--with", f"tensorflow~={release}.0"
        output_of(*fresh, *packages, "python", "-c", TRAINING, cwd=tmp_path)


@needs_uv
@pytest.mark.skipif(not tf.__version__.startswith("2.22."), reason="the guide builds for 2.22")
def test_docs_take_an_existing_library_to_a_wheel(tmp_path):
    for language, options, code in blocks(ROOT / "docs/cpp-library.md"):
        if "title" in options:
            path = tmp_path / options["title"]
            path.parent.mkdir(exist_ok=True)
            path.write_text(code.replace("git+https://example.com/you/opwright.git", ROOT.as_uri()))
        elif language == "sh" and "init --cpp" not in code:
            output_of("bash", "-ec", code, cwd=tmp_path)
        elif language == "python":
            [wheel] = tmp_path.glob("dist/scaling-1.0-py3-none-*.whl")
            shutil.unpack_archive(wheel, tmp_path / "installed", "zip")
            output_of(sys.executable, "-c", code, cwd=tmp_path / "installed")
    assert (tmp_path / "installed/scaling/_scaling.so.release").read_text() == "2.22\n"

    page = (ROOT / "docs/cpp-library.md").read_text()
    calls = re.findall(r"^\| `(lib\..*?)` \| `(.*?)` \|", page, re.MULTILINE)
    lines = [f"    {old}  # type: ignore\n    {new}\n" for old, new in calls]
    assert len(lines) == 2
    callers = "import scaling as lib\ndef call(x: float) -> None:\n" + "".join(lines)
    (tmp_path / "scaling/_gradients.py").write_text("")
    (tmp_path / "callers.py").write_text(HEADER + callers)
    with contextlib.chdir(tmp_path):
        for checker in CHECKERS:
            check_types(checker, "callers.py")


ON_THE_OLDEST_PYTHON = """
import tensorflow as tf, standard

def compute(x):
    left, _ = standard.raw_ops.Split(0, x, 2)
    return standard.raw_ops.TopKV2(standard.raw_ops.ConcatV2([left, [9.0]], 0), 1).values

x = tf.constant([1.0, 2.0])
assert compute(x) == tf.function(compute)(x) == 9
"""


@needs_uv
def test_package_runs_on_the_oldest_python(tmp_path):
    found = run("uv", "python", "find", "--no-project", "3.9", status=None)
    if found.returncode:
        pytest.skip("needs Python 3.9")
    sources = f"--ops={ROOT}/opdefs/*/*.pbtxt", f"--api-defs={ROOT}/opdefs/api/*/*.pbtxt"
    output_of(
        "opwright", "generate", *sources, "--target=tensorflow", "--out=standard", cwd=tmp_path
    )
    fresh = "uv", "run", "--no-project", "--python", found.stdout.strip()
    script = "python", "-c", ON_THE_OLDEST_PYTHON
    output_of(*fresh, "--with", "tensorflow~=2.19.0", *script, cwd=tmp_path)


PARITY = """
import opwright as ow, series_np

def check():
    return ow.testing.check_parity(series_np.decaying_sum, [4.0, 0.0, 1.0], decay=0.5)

print(check())
ow.kernel("DecayingSum", replace=True)(lambda x: x.cumsum())
try:
    check()
except AssertionError as error:
    print(error)
"""


def test_example_runs_its_ops_through_both_packages(tmp_path):
    example = shutil.copytree(ROOT / "examples/cpp_library", tmp_path / "example")
    output_of(sys.executable, "build.py", cwd=example)
    assert output_of(sys.executable, "main.py", cwd=example).splitlines() == [
        "TensorFlow: [4. 2. 2.] gradient: [1.75 1.5  1.  ]",
        "NumPy:      [4. 2. 2.]",
        "average:    [4.   2.   1.67]",
        "runs:       [7 2] [3 1]",
    ]
    output_of("opwright", "kernels", cwd=example)
    assert output_of(sys.executable, "-c", PARITY, cwd=example).splitlines() == [
        "['T=float32', 'T=float64']",
        "DecayingSum differs between NumPyDevice and TensorFlow:",
        '  T=float32: output "sums" is 5.0 against 2.0 at [2], the worst of 2 in 3 elements',
        '  T=float64: output "sums" is 5.0 against 2.0 at [2], the worst of 2 in 3 elements',
    ]
