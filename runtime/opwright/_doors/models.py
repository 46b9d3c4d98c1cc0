"""Graph files, for the generator to extract definitions from."""

from opwright._models.graph_def import is_saved_model, read_graph_file
