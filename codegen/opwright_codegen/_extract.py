"""Gets op definitions out of TensorFlow, C++, a compiled op library or a model, as text."""

import importlib
import inspect
from collections.abc import Collection, Sequence
from pathlib import Path

from google.protobuf import text_format

from opwright import _proto
from opwright._doors.messages import read_message
from opwright._doors.models import is_saved_model, read_graph_file
from opwright._doors.ops import STANDARD_LIBRARY
from opwright_codegen._cache import Cache
from opwright_codegen._definitions.cpp.op_defs import registered
from opwright_codegen._definitions.cpp.unit import Flags
from opwright_codegen._definitions.cpp.units import read_units
from opwright_codegen._definitions.files import API_COMMENT, File
from opwright_codegen._definitions.kinds import Kind, kind_at
from opwright_codegen._definitions.library import report_duplicate
from opwright_codegen._definitions.places import Origin, Reporter
from opwright_codegen._diagnostics import Diagnostic, Error, GenerationError, printable
from opwright_codegen._library_files import file_problem
from opwright_codegen._pipeline import InvalidDefinitions
from opwright_codegen._probe.questions import LoadFailure, TensorFlow
from opwright_codegen._python.names import KEYWORDS

_LIBRARY_SUFFIXES = (".so", ".dylib", ".dll", ".pyd")


class Extraction:
    """Collects the ops of some sources or, if there are none, all those of TensorFlow."""

    def __init__(self, sources: Sequence[Path], flags: Flags, tensorflow: TensorFlow) -> None:
        self.ops: dict[str, _proto.OpDef] = {} if sources else tensorflow.registered_ops()
        self.warnings: list[str] = []
        self._tensorflow = tensorflow
        self._origins: dict[str, Path] = {}
        kinds = {source: _kind(source) for source in sources}
        self._add_cpp([source for source, kind in kinds.items() if kind is Kind.CPP], flags)
        self._from_cpp = set(self._origins)
        for source, kind in kinds.items():
            if kind is Kind.LIBRARY:
                self._add_library(source)
        # Models come last: their definitions have no docs, and may be older.
        for source, kind in kinds.items():
            if kind is Kind.MODEL:
                self._add_model(source)
        if not self.ops:
            names = ", ".join(map(str, sources))
            raise GenerationError("\n".join([f"no op is defined in {names}", *self.warnings]))

    def text(self) -> str:
        """Returns an OpList as text. Its ApiDefs are comments, so TensorFlow can read it too."""
        keywords = _keywords(self.ops.keys() - self._from_cpp, self._tensorflow)
        parts = []
        for name, op in sorted(self.ops.items()):
            api_def = _renames(op, keywords[name][:-1]) if name in keywords else None
            is_tensorflows = name not in self._origins and not name.startswith("_")
            if is_tensorflows and name not in keywords and self._tensorflow.is_available:
                api_def = _proto.ApiDef(graph_op_name=name, lacks_raw_op=True)
            if api_def:
                line = text_format.MessageToString(_proto.ApiDefs(op=[api_def]), as_one_line=True)
                parts.append(f"{API_COMMENT} {line}\n")
            parts.append(text_format.MessageToString(_proto.OpList(op=[op]), as_utf8=True))
        return "".join(parts)

    def _add_cpp(self, sources: Sequence[Path], flags: Flags) -> None:
        files = [File(source, source.read_bytes()) for source in sources]
        found: list[Diagnostic] = []
        origins: dict[str, Origin] = {}
        for op, origin, file in registered(read_units(files, flags, Cache()), found):
            if (first := origins.setdefault(op.name, origin)) is not origin:
                report_duplicate(origin, first, Reporter(op.name, found))
            self.ops[op.name], self._origins[op.name] = op, file.path
        if any(isinstance(each.code, Error) for each in found):
            raise InvalidDefinitions(sorted(set(found)))
        self.warnings += (each.line() for each in sorted(found))

    def _add_library(self, path: Path) -> None:
        try:
            if problem := file_problem(path):
                raise LoadFailure(problem)
            ops = self._tensorflow.load(path)
        except LoadFailure as failure:
            raise GenerationError(f"the op library {path} {failure}") from None
        if not ops:
            raise GenerationError(f"{path} defines no ops")
        for op in ops.values():
            first = self._origins.setdefault(op.name, path)
            if self.ops.setdefault(op.name, op) != op:
                raise GenerationError(f"{first} and {path} define {op.name} differently; keep one")

    def _add_model(self, path: Path) -> None:
        used, known = _of_model(path)
        known |= self.ops
        has_tensorflow = self._tensorflow.is_available
        if used - known.keys() and has_tensorflow:
            known = self._tensorflow.registered_ops() | known
        self.ops |= {name: known[name] for name in used & known.keys()}
        if unknown := ", ".join(sorted(used - known.keys())):
            remedy = "name the C++ or the library that defines them too"
            if not has_tensorflow:
                remedy += ", or for TensorFlow's own install opwright[tensorflow] or give --python"
            message = f"uses ops that it does not define: {printable(unknown)}; {remedy}"
            if not is_saved_model(path):
                raise GenerationError(f"{path} {message}")
            self.warnings.append(f"{path}: warning: it {message}")


def _kind(source: Path) -> Kind:
    if set(source.suffixes) & set(_LIBRARY_SUFFIXES):  # A version may follow, as in libops.so.2.
        return Kind.LIBRARY
    if source.is_dir() and not any(source.glob("saved_model.pb*")):
        pattern = (source / "**/*.cc").as_posix()
        raise GenerationError(f'{source} holds no SavedModel; for C++, give a glob: "{pattern}"')
    kind = kind_at(source) or Kind.MODEL
    if kind not in (Kind.CPP, Kind.LIBRARY, Kind.MODEL):
        raise GenerationError(f"{source}: {kind.explain(source)}")
    return kind


def _of_model(path: Path) -> tuple[set[str], dict[str, _proto.OpDef]]:
    """Returns the ops that a model uses, and the definitions that a SavedModel carries."""
    if path.is_dir():
        path = next(path.glob("saved_model.pb*"), path / "saved_model.pb")
    if is_saved_model(path):
        metas = read_message(path, _proto.SavedModel).meta_graphs
        graphs = [meta.graph_def for meta in metas]
        known = {op.name: op for meta in metas for op in meta.meta_info_def.stripped_op_list.op}
    else:
        graphs, known = [read_graph_file(path)], {}
    used = {name for graph in graphs for name in _ops_used(graph) if not name.startswith("_")}
    return used, known


def _ops_used(graph: _proto.GraphDef) -> set[str]:
    functions = graph.library.function
    nodes = [*graph.node, *(node for function in functions for node in function.node_def)]
    return {node.op for node in nodes} - {function.signature.name for function in functions}


def _renames(op: _proto.OpDef, keywords: list[str]) -> _proto.ApiDef | None:
    """Returns an ApiDef that gives an op its wrapper's keywords, as TensorFlow ships no ApiDefs."""
    inferred = {
        n for arg in op.input_arg for n in (arg.type_attr, arg.type_list_attr, arg.number_attr)
    }
    attrs = [attr for attr in op.attr if attr.name not in inferred]
    attrs.sort(key=lambda attr: attr.HasField("default_value"))
    names = [arg.name for arg in op.input_arg] + [attr.name for attr in attrs]
    api_def = _proto.ApiDef(graph_op_name=op.name)
    for position, (name, keyword) in enumerate(zip(names, keywords, strict=False)):
        # A keyword that is some other part's name means another order, or another release.
        if keyword not in names and name not in keywords and name not in KEYWORDS:
            parts = api_def.in_arg if position < len(op.input_arg) else api_def.attr
            parts.add(name=name, rename_to=keyword)
    return api_def if api_def.in_arg or api_def.attr else None


def _keywords(op_names: Collection[str], tensorflow: TensorFlow) -> dict[str, list[str]]:
    """Returns the parameters in `tf.raw_ops`, or else in the standard library, which agrees."""
    if op_names and tensorflow.is_available:
        return tensorflow.keywords(op_names)
    raw_ops = importlib.import_module(f"{STANDARD_LIBRARY}.raw_ops") if op_names else None
    wrappers = {name: getattr(raw_ops, name, None) for name in op_names}
    return {name: list(inspect.signature(f).parameters) for name, f in wrappers.items() if f}
