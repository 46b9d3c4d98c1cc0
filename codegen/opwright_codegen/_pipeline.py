"""Takes a package from its settings to the plan for its folder.

Reading and rendering are imported late: a run that finds nothing changed needs neither.
"""

import os
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

import click

from opwright_codegen._cache import Cache, digest, folder_digest
from opwright_codegen._definitions.cpp.unit import are_unchanged
from opwright_codegen._definitions.files import Sources
from opwright_codegen._definitions.handwritten_files import find_python_files, require_usual_roots
from opwright_codegen._diagnostics import Diagnostic, Error, GenerationError
from opwright_codegen._output.folder import FolderPlan, plan
from opwright_codegen._settings import Settings
from opwright_codegen._targets import TARGETS

if TYPE_CHECKING:
    from opwright_codegen._definitions.library import Library


class InvalidDefinitions(GenerationError):
    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        super().__init__("\n".join(diagnostic.line() for diagnostic in diagnostics))


def find_sources(settings: Settings) -> Sources:
    sources = Sources.find(settings.ops, settings.api_defs)
    if not sources.ops:
        folders = ", ".join(map(str, settings.ops))
        advice = 'for C++, give the files or a glob such as "cc/**/*.cc"'
        raise GenerationError(f"there is no *.pbtxt or *.pb file directly in {folders}; {advice}")
    python_files = find_python_files(settings.functions, settings.out, settings.functions_root)
    if settings.config and not settings.functions_root:
        require_usual_roots(python_files, settings.config.parent)
    return replace(sources, flags=settings.cpp_flags(), python_files=python_files)


def read_library(settings: Settings, sources: Sources, cache: Cache | None = None) -> "Library":
    """Reads the ops that the settings select, with the mistakes that bear on them."""
    from opwright_codegen._definitions.library import load
    from opwright_codegen._python.handwritten_names import name_findings
    from opwright_codegen._python.interface import interfaces
    from opwright_codegen._unused_settings import unused_settings

    library = load(sources, cache or Cache(), settings.group_by_folder)
    ops = tuple(op for op in library.ops if settings.selects(op.name))
    clashes = name_findings(library.functions, interfaces(ops)) if library.functions else ()
    return replace(
        library,
        ops=ops,
        diagnostics=tuple(
            each
            for each in (*library.diagnostics, *clashes, *unused_settings(settings, library.names))
            if each.code is Error.SYNTAX or not each.op or settings.selects(each.op)
        ),
    )


def sound_library(settings: Settings, sources: Sources, cache: Cache | None = None) -> "Library":
    """Reads a library, and raises if it has errors. An ApiDef of an unknown op only warns."""
    library = read_library(settings, sources, cache)
    left = tuple(
        each for each in library.diagnostics if _is_fatal(each) or not settings.ignores(each)
    )
    if any(map(_is_fatal, left)):
        raise InvalidDefinitions(left)
    return replace(library, diagnostics=left)


def _is_fatal(diagnostic: Diagnostic) -> bool:
    return isinstance(diagnostic.code, Error) and diagnostic.code is not Error.UNKNOWN_OP


def plan_package(settings: Settings) -> FolderPlan:
    """Returns what must change in a package's folder, and prints its warnings."""
    out = settings.package_folder()
    sources = find_sources(settings)
    cache = Cache.of_package(out)
    key = _fingerprint(settings, sources)
    stored = cache.get(key)
    # Which headers count is known only once the sources have been read.
    if not (stored and are_unchanged(stored[0])):
        library = sound_library(settings, sources, cache)
        warnings = [diagnostic.line("warning") for diagnostic in library.diagnostics]
        if not any(op.is_wrapped for op in library.ops):
            warnings.append(f"{out}: warning: no op is defined or included, so it has no wrappers")
        files, functions = _render(settings, library, cache)
        stored = cache.put(key, (library.headers, files, functions, warnings))
        cache.save()
    _, files, functions, warnings = stored
    for warning in warnings:
        click.echo(warning, err=True)
    contents = {name: text.encode() for name, text in files.items()}
    return plan(out, contents, (".py", ".pyi", ".typed"), functions)


def _fingerprint(settings: Settings, sources: Sources) -> str:
    """Hashes all that a package is made from, except the headers of C++ sources."""
    parts = [ascii(settings).encode(), str(len(sources.ops)).encode()]
    for file in sources.ops + sources.api_defs:
        parts += [bytes(file.path), file.content]
    for module in sources.python_files:
        parts += [bytes(module.path), ascii(module.module).encode(), module.content]
    if settings.config:  # Warnings point into it.
        parts.append(settings.config.read_bytes())
    if settings.group_by_folder:  # A relative path may not show the folder's name.
        parts += [os.fsencode(os.path.abspath(file.path)) for file in sources.ops]
    if settings.templates:
        if not settings.templates.is_dir():
            raise GenerationError(f"{settings.templates}: there is no such folder of templates")
        parts.append(folder_digest(settings.templates))
    return digest(parts).hex()


def _render(
    settings: Settings, library: "Library", cache: Cache
) -> tuple[dict[str, str], list[str]]:
    """Returns the package's files, and the paths of its functions."""
    from opwright_codegen._output.formatting import SourceTemplates, Style
    from opwright_codegen._python.interface import Api, interfaces

    target = TARGETS[settings.target]
    style = Style.from_table(settings.black)
    api = Api(interfaces(library.ops), library.functions)
    templates = SourceTemplates(settings, style, cache)
    return target.render(api, settings, templates, style.line_length), target.function_paths(api)
