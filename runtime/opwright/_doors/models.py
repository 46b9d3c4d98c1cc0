"""Graph files and models, for the commands that inspect and run them or extract definitions."""

from opwright._executor.kernels import has_kernel
from opwright._graphs.function import functions_called
from opwright._graphs.order import PLACEHOLDERS
from opwright._models.graph_def import is_saved_model, read_graph_file
from opwright._models.inspection import (
    LOADING,
    Entry,
    graph_inputs,
    graph_outputs,
    model_folder,
    read_entries,
)
