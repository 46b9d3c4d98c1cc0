"""Loads two versions of a project's ops, and compares them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from opwright_codegen._cache import Cache
from opwright_codegen._checks.breaking.function_breaks import check_functions
from opwright_codegen._checks.breaking.graph_breaks import check_graphs
from opwright_codegen._checks.breaking.history import visiting
from opwright_codegen._checks.breaking.python_breaks import check_callers
from opwright_codegen._config import PYPROJECT, nearest_pyproject, read_config
from opwright_codegen._definitions.files import Sources
from opwright_codegen._definitions.handwritten import HandwrittenFunction
from opwright_codegen._definitions.model import Op
from opwright_codegen._definitions.places import Reporter
from opwright_codegen._diagnostics import Diagnostic, GenerationError, GraphBreak, PythonBreak
from opwright_codegen._pipeline import InvalidDefinitions, find_sources, read_library, sound_library
from opwright_codegen._python.interface import Api, interfaces
from opwright_codegen._settings import Settings
from opwright_codegen._targets import TARGETS


@dataclass(frozen=True)
class Version:
    """Holds the ops and handwritten functions of one package, as they are now or as they were."""

    settings: Settings
    ops: tuple[Op, ...]
    functions: tuple[HandwrittenFunction, ...] = ()

    @property
    def name(self) -> str | None:
        return self.settings.out.name if self.settings.out else None


def current(packages: Sequence[Settings]) -> list[Version]:
    return [_load(settings, find_sources(settings)) for settings in packages]


def at_path(
    path: Path, api_defs: tuple[Path, ...], packages: Sequence[Settings], flags: Settings
) -> list[Version]:
    if (path / PYPROJECT).is_file() and not api_defs:
        return current([each.adding(flags) for each in read_config(path / PYPROJECT)])
    if len(packages) > 1:
        raise GenerationError(
            f"the project has several packages, so {path} must be a project too; or give --ops"
        )
    settings = replace(packages[0], ops=(path,), api_defs=api_defs, functions=(), config=None)
    [version] = current([settings])
    if api_defs:
        return [version]
    # Today's ApiDefs may name what the earlier ops lack. Those parts do not apply.
    settings = replace(settings, api_defs=packages[0].api_defs)
    return [Version(settings, read_library(settings, find_sources(settings)).ops)]


def at_commit(ref: str, flags: Settings) -> list[Version]:
    """Reads a commit at the paths that `flags` name or, without ops, by its own config."""
    pyproject = None if flags.ops else nearest_pyproject()
    cache = Cache()
    with visiting(ref) as past:
        if past is None:
            return []
        packages = [each.adding(flags) for each in past.config(pyproject)] if pyproject else [flags]
        return [
            _load(replace(each, config=None), past.sources(each, cache), cache) for each in packages
        ]


def breaking_changes(old: Sequence[Version], new: Sequence[Version]) -> Iterator[Diagnostic]:
    # A graph finds an op by its name, in whichever package. A caller imports one package.
    everywhere = {op.name: op for version in new for op in version.ops}
    for before in old:
        after = _counterpart(before, new)
        old_api = Api(interfaces(before.ops), before.functions)
        new_api = Api(interfaces(after.ops), after.functions) if after else Api([])
        old_wrappers = {each.op.name: each for each in old_api.interfaces}
        new_wrappers = {each.op.name: each for each in new_api.interfaces}
        handwritten = {name.name for each in new_api.functions for name in each.endpoints}
        settings = (after or new[0]).settings
        target = TARGETS[settings.target]
        found = list(check_functions(old_api, new_api, target.dialect()))
        for op in before.ops:
            report = Reporter(op.name, found)
            if op.name in everywhere:
                check_graphs(op, everywhere[op.name], report)
            else:
                message = "the op is gone, but stored graphs may hold it; deprecate it instead"
                report(op.origin, GraphBreak.OP_REMOVED, message)
            if op.name in old_wrappers and op.name in new_wrappers:
                check_callers(
                    old_wrappers[op.name], new_wrappers[op.name], handwritten, target, report
                )
            elif op.name in old_wrappers:
                package = before.name or "the package"
                message = f"{package} has no wrapper for the op any more; deprecate it instead"
                report(everywhere.get(op.name, op).origin, PythonBreak.WRAPPER_REMOVED, message)
        yield from (each for each in found if not settings.ignores(each))


def _counterpart(before: Version, new: Sequence[Version]) -> Version | None:
    namesakes = [v for v in new if v.name == before.name or None in (v.name, before.name)]
    names = {op.name for op in before.ops}
    return max(namesakes, key=lambda v: sum(op.name in names for op in v.ops), default=None)


def _load(settings: Settings, sources: Sources, cache: Cache | None = None) -> Version:
    try:
        library = sound_library(settings, sources, cache)
    except InvalidDefinitions as mistakes:
        raise GenerationError(f"definitions with mistakes cannot be compared\n{mistakes}") from None
    return Version(settings, library.ops, library.functions)
