"""What the device "onnxruntime" takes, what it leaves to NumPy, and how it is set up."""

import json
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from click.testing import CliRunner

import opwright as ow
from opwright_codegen.__main__ import main
from opwright_ops import raw_ops as raw
from processes import python
from runtime.networks import SEEDS, assert_close, numbers
from runtime.test_random_networks import session_history

pytest.importorskip("onnxruntime")

SMALL_RUN = """
import numpy as np, opwright as ow
with ow.Graph().as_default() as graph:
    x = ow.placeholder("float32")
    y = x @ x
session = ow.Session(graph)
def run():
    with ow.device("onnxruntime"):
        return session.run(y, {x: np.ones((300, 300))})[0, 0]
"""


@pytest.fixture
def compiled(monkeypatch):
    """The ONNX Runtime sessions that have been made."""
    import onnxruntime

    made, make = [], onnxruntime.InferenceSession
    monkeypatch.setattr(
        onnxruntime, "InferenceSession", lambda *a, **k: made.append(make(*a, **k)) or made[-1]
    )
    return made


def network():
    """A convolution and a pool, a step without a translation, and a dense layer."""
    with ow.Graph().as_default() as graph:
        x = ow.placeholder("float32", name="x")
        y = raw.Conv2D(x, numbers(0, (3, 3, 2, 4), np.float32), [1, 2, 2, 1], "SAME", name="conv")
        y = raw.MaxPool(raw.Relu(y), [1, 3, 3, 1], [1, 2, 2, 1], "SAME")
        rows = raw.Reshape(raw.Erfc(raw.Reshape(y, [raw.Shape(y)[0], -1, 4]) / 9), [-1, 4])
        raw.MatMul(rows, numbers(1, (4, 3), np.float32), name="y")
    session = ow.Session(graph)
    return lambda image: session.run("y:0", {"x:0": image})


def test_a_profile_shows_which_steps_ran_where(tmp_path):
    run, image = network(), numbers(2, (1, 8, 8, 2), np.float32)
    with ow.device(profiler := ow.Profiler("onnxruntime")):
        got = run(image)
    assert_close([got], [run(image)])
    assert {op: calls for op, (calls, _) in profiler.by_op().items()} == {
        "onnxruntime": 2,
        "Erfc": 1,
    }
    assert "\n  Conv2D " in str(profiler) and "\nErfc " in str(profiler)
    profiler.write_trace(tmp_path / "trace.json")
    first, *_ = json.loads((tmp_path / "trace.json").read_bytes())["traceEvents"]
    assert first["args"]["conv"] == "Conv2D"


def test_the_command_uses_it_only_when_asked(compiled, tmp_path):
    with ow.Graph().as_default() as graph:
        raw.Square(ow.placeholder("float32", name="x"), name="y")
    ow.save_graph(graph, tmp_path / "graph.pb")
    np.save(tmp_path / "x.npy", np.float32([3]))
    command = ["run", str(tmp_path / "graph.pb"), str(tmp_path / "x.npy")]
    for count, flags in enumerate([[], ["--device", "onnxruntime"]]):
        assert CliRunner().invoke(main, command + flags).output.endswith("[9.]\n")
        assert len(compiled) == count


def test_it_is_never_chosen_unasked(compiled):
    network()(np.ones((1, 8, 8, 2)))
    assert not compiled


def test_new_sizes_reuse_the_compiled_models(compiled):
    run = network()
    for size in range(5, 45):
        image = numbers(size, (size % 3 + 1, size, 50 - size, 2), np.float32)
        with ow.device("onnxruntime"):
            got = run(image)
        assert_close([got], [run(image)])
    assert len(compiled) == 2


def test_threads_share_a_session():
    run, images = network(), [numbers(n, (1, 4 + n % 5, 8, 2), np.float32) for n in range(40)]

    def on_device(image):
        with ow.device("onnxruntime"):
            return run(image)

    with ThreadPoolExecutor(4) as pool:
        assert_close(pool.map(on_device, images), map(run, images))


def test_a_mistake_names_its_node_and_an_empty_batch_runs():
    run = network()
    with ow.device("onnxruntime"):
        with pytest.raises(ow.InvalidArgumentError, match=r'"conv" \(Conv2D\).*3 channels'):
            run(np.ones((1, 8, 8, 3)))
        with ow.Graph().as_default() as graph:
            x = ow.placeholder("float32")
            y = raw.Reshape(x @ x.T, [-1])
        assert ow.Session(graph).run(y, {x: np.ones((0, 2))}).shape == (0,)


def test_a_changed_variable_is_seen():
    weights = ow.Variable([[1.0]])
    with ow.Graph().as_default() as graph:
        x = ow.placeholder("float32")
        y = x @ weights
    session = ow.Session(graph)
    with ow.device("onnxruntime"):
        for value in 2, 3, 4:
            weights.assign([[float(value)]])
            assert session.run(y, {x: [[10]]}).item() == 10 * value


def test_a_step_with_a_users_kernel_is_not_translated():
    replace = 'ow.kernel("BatchMatMulV2")(lambda a, b: a + 6)'
    python("-c", f"{SMALL_RUN}assert run() == 300\n{replace}\nassert run() == 7")


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_random_networks_give_the_same(seed):
    expected = session_history(seed)
    with ow.device("onnxruntime"):
        assert_close(session_history(seed), expected)


def test_it_uses_as_many_threads_as_numpy(compiled):
    import threadpoolctl

    if not threadpoolctl.ThreadpoolController().select(user_api="blas").info():
        pytest.skip("NumPy's BLAS does not tell its threads")
    for count in 1, 2:
        with threadpoolctl.threadpool_limits(count, "blas"), ow.device("onnxruntime"):
            network()(np.ones((1, 8, 8, 2)))
        assert compiled[-1].get_session_options().intra_op_num_threads == count


def test_telemetry_is_off_before_onnx_runtime_loads(tmp_path):
    (tmp_path / "onnxruntime.py").write_text(
        "import os\nprint(os.environ['ORT_DISABLE_TELEMETRY'])\n"
        "def disable_telemetry_events(): print('off')"
    )
    program = "import opwright as ow; ow.Profiler('onnxruntime')"
    done = python("-c", program, cwd=tmp_path, env={"ORT_DISABLE_TELEMETRY": "0"})
    assert done.stdout.split() == ["1", "off"]


@pytest.mark.parametrize("package", ["onnx", "onnxruntime", "threadpoolctl"])
def test_without_the_extra_the_error_says_what_to_install(package):
    done = python("-c", f"import sys; sys.modules['{package}'] = None{SMALL_RUN}run()", status=1)
    assert "opwright[onnx]" in done.stderr.splitlines()[-1]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_runs_and_frees_the_parents_model():
    fork = """
import gc, os, signal, threadpoolctl
threadpoolctl.threadpool_limits(2, "blas")
run()
if not os.fork():
    signal.alarm(30)
    assert run() == 300
    session.close()
    gc.collect()
    raise SystemExit
assert os.wait()[1] == 0
"""
    python("-c", SMALL_RUN + fork)
