"""Answers questions about TensorFlow and compiled op libraries. `child.py` runs it as a script.

It needs only TensorFlow, and keeps to the syntax of Python 3.7, so that it runs where opwright
cannot be installed. A question is a line of JSON that holds a function's name and its arguments.
Protobuf messages travel in hex.
"""

from __future__ import annotations

import faulthandler
import importlib
import inspect
import json
import os
import runpy
import sys
from pathlib import Path
from typing import Any

ANSWER_MARK = "opwright answers:"
MAX_SECONDS = 300
_LOADER = Path(__file__).parent.parent / "_targets/tensorflow/_abi/libraries.py"


def _tensorflow(module: str = "") -> Any:
    return importlib.import_module(f"tensorflow{module}")


def _c_api() -> Any:
    return _tensorflow(".python.client.pywrap_tf_session")


def version() -> str:
    return str(_tensorflow().__version__)


def registered_ops() -> str:
    api = _c_api()
    return bytes(api.TF_GetBuffer(api.TF_GetAllOpList())).hex()


def keywords(op_names: list[str]) -> dict[str, list[str]]:
    """Returns the parameters of those ops that have a wrapper in `tf.raw_ops`."""
    wrappers = {name: getattr(_tensorflow().raw_ops, name, None) for name in op_names}
    return {name: list(inspect.signature(f).parameters) for name, f in wrappers.items() if f}


def load(path: str, is_for_this_release: bool) -> dict[str, str]:
    """Loads a library. Returns its "ops", or the "failure" as the generated package words it."""
    api = _c_api()
    try:
        library = api.TF_LoadLibrary(path)
    except _tensorflow().errors.OpError as error:
        explain = runpy.run_path(str(_LOADER))["explain_failure"]
        return {"failure": explain(Path(path), error, is_for_this_release)}
    return {"ops": bytes(api.TF_GetOpList(library)).hex()}


def kernels() -> list[tuple[str, str, str, dict[str, list[int]]]]:
    """Returns the op, device, label and dtype constraints of every registered kernel."""
    registered = _tensorflow(".python.framework.kernels").get_all_registered_kernels()
    return [
        (
            kernel.op,
            kernel.device_type,
            kernel.label,
            {each.name: list(each.allowed_values.list.type) for each in kernel.constraint},
        )
        for kernel in registered.kernel
    ]


def construct(graph_def: str, node: str) -> str | None:
    """Constructs the kernel of a node without running it. Returns TensorFlow's error, if any."""
    tf = _tensorflow()
    messages = _tensorflow(".core.protobuf.config_pb2")
    config = messages.ConfigProto()
    # An optimizer could remove the node, or put another op in its place.
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    config.graph_options.optimizer_options.opt_level = messages.OptimizerOptions.L0
    try:
        with tf.Graph().as_default():
            message = tf.compat.v1.GraphDef.FromString(bytes.fromhex(graph_def))
            tf.import_graph_def(message, name="")
            with tf.compat.v1.Session(config=config) as session:
                session._make_callable_from_options(messages.CallableOptions(target=[node]))
    except (tf.errors.OpError, ValueError) as error:
        return str(error)
    return None


def import_gradients(package: str, folders: list[str]) -> dict[str, Any]:
    """Imports a package. Returns the op, file and line of the "gradients", or the "failure"."""
    ops = _tensorflow(".python.framework.ops")
    registry = ops._gradient_registry
    register, found = type(registry).register, []

    def record(self: Any, candidate: Any, name: str | None = None) -> None:
        caller = sys._getframe(2)  # The one that called RegisterGradient or no_gradient.
        if self is registry and not caller.f_globals.get("__name__", "").startswith("tensorflow."):
            found.append((name, caller.f_code.co_filename, caller.f_lineno))
        register(self, candidate, name)

    type(registry).register = record
    sys.path[:0] = folders
    try:
        importlib.import_module(package)
    except Exception as error:  # Importing runs the library's own code.
        return {"failure": f"{type(error).__name__}: {error}"}
    return {"gradients": found}


def _serve() -> None:
    # A library may print, or read its standard input, so the conversation moves elsewhere.
    questions, answers = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    for line in questions:
        name, *arguments = json.loads(line)
        faulthandler.dump_traceback_later(MAX_SECONDS, exit=True)
        answer = globals()[name](*arguments)
        faulthandler.cancel_dump_traceback_later()
        print(f"\n{ANSWER_MARK}{json.dumps(answer)}", file=answers, flush=True)


if __name__ == "__main__":
    _serve()
