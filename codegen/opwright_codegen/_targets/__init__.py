"""Lists the targets, which say what a package runs on. To add one, add a folder and a row."""

from opwright_codegen._targets.python import PythonTarget
from opwright_codegen._targets.target import Target
from opwright_codegen._targets.tensorflow import TensorFlowTarget
from opwright_codegen._targets.tensorflow_stubs import StubsTarget

TARGETS: dict[str, Target] = {
    "python": PythonTarget(),
    "tensorflow": TensorFlowTarget(),
    "tensorflow-stubs": StubsTarget(),
}
