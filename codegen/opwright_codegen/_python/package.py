"""Lays out a generated package: which modules hold the wrappers, and which export them."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from opwright_codegen._python.dialect import Dialect
from opwright_codegen._python.handwritten_modules import HandwrittenModule, build_handwritten_module
from opwright_codegen._python.interface import Api, Interface
from opwright_codegen._python.literals import string
from opwright_codegen._python.modules import Module, build_module, build_old_names
from opwright_codegen._python.names import Namer, file_name, snake_case
from opwright_codegen._python.namespace import Namespace
from opwright_codegen._settings import Settings

# Calling an op imports its whole module, and editing it writes that again, so modules stay small.
_MAX_MODULE = 48
_MIN_SHARING_A_WORD = 10
_MAX_WORDS = 4


@dataclass(frozen=True)
class Package:
    """Holds the modules of a package. A target adds what its own templates need.

    `libraries` is a list of the compiled libraries as source, or empty if there are none.
    `module_aliases` gives the dotted path on disk of each namespace whose name differs from it.
    """

    modules: list[Module]
    old_names: list[Module]
    handwritten: list[HandwrittenModule]
    root: Namespace
    namespaces: list[Namespace]
    module_aliases: dict[str, str]
    raw_ops: Namespace
    libraries: str


def build_package(api: Api, settings: Settings, dialect: Dialect, width: int) -> Package:
    libraries = settings.library
    groups = [
        group
        for source, members in _group(api.interfaces, lambda each: each.op.source_path).items()
        for group in _split(module_name(source), members)
    ]
    namer = Namer()
    modules, old_names = [], []
    for stem, members in groups:
        modules.append(build_module(namer.claim(file_name(stem)), members, dialect, width))
        if old := build_old_names(modules[-1]):
            old_names.append(old)
    private = Namer(each.name for each in old_names)
    handwritten = [
        build_handwritten_module(
            private.claim(f"_handwritten_{module_name(file.title)}"), list(functions), dialect
        )
        for file, functions in groupby(api.functions, lambda each: each.file)
    ]
    by_name = _namespaces(modules, old_names, handwritten)
    root, *namespaces = by_name.values()
    return Package(
        modules=modules,
        old_names=old_names,
        handwritten=handwritten,
        root=root,
        namespaces=namespaces,
        module_aliases={
            ".".join(name): ".".join(each.path)
            for name, each in by_name.items()
            if name != each.path
        },
        raw_ops=_raw_ops(modules),
        libraries=f"[{', '.join(map(string, libraries))}]" if libraries else "",
    )


def kernel_module(module: Module, kernels: str) -> str:
    """Returns the module that the setting `kernels` names for a module of wrappers."""
    return kernels.replace("{source}", module.source).replace("{group}", module.group)


def module_name(source: str) -> str:
    name = re.sub(r"[^a-z0-9]+", "_", source.lower()).strip("_")
    return name if name[:1].isalpha() else f"ops_{name}".rstrip("_")


def _group(
    members: Iterable[Interface], key: Callable[[Interface], str]
) -> dict[str, list[Interface]]:
    groups = defaultdict(list)
    for member in members:
        groups[key(member)].append(member)
    return dict(sorted(groups.items()))


def _split(
    name: str, members: list[Interface], depth: int = 0
) -> Iterator[tuple[str, list[Interface]]]:
    """Splits a large source by the words of its ops' names, so that a new op moves no others."""

    def word(member: Interface) -> str:
        words = snake_case(member.op.name).split("_")
        return words[depth] if depth < len(words) else ""

    if len(members) <= _MAX_MODULE:
        yield name, members
        return
    rest = []
    for shared, sharing in _group(members, word).items():
        if shared and len(sharing) >= _MIN_SHARING_A_WORD and depth < _MAX_WORDS:
            yield from _split(f"{name}_{shared}", sharing, depth + 1)
        else:
            rest += sharing
    by_letter = len(rest) > _MAX_MODULE
    for letter, sharing in _group(rest, lambda each: word(each)[:1] if by_letter else "").items():
        yield f"{name}_{letter}" if letter else name, sharing


def _namespaces(
    modules: Sequence[Module], old_names: Sequence[Module], handwritten: Sequence[HandwrittenModule]
) -> dict[tuple[str, ...], Namespace]:
    namespaces: dict[tuple[str, ...], Namespace] = {(): Namespace((), {"raw_ops"})}

    def holder(path: tuple[str, ...]) -> Namespace:
        """Returns the namespace of a function, and makes it and its parents if they are new."""
        namespace = namespaces[()]
        for depth, parent in enumerate(path[:-1], 1):
            if path[:depth] not in namespaces:
                namespace.submodules.add(parent)
                namespaces[path[:depth]] = Namespace((*namespace.path, file_name(parent)))
            namespace = namespaces[path[:depth]]
        return namespace

    for module in modules:
        for member in module.members:
            if result_name := member.interface.result_name:
                namespaces[()].functions[result_name] = (module.name, member.result)
            for public in member.interface.public_names:
                name = public.path[-1]
                holder(public.path).functions[name] = (module.name, member.function_for(name))
    for module in old_names:
        for member in module.members:
            for public in member.interface.public_names:
                if public.endpoint.deprecated:
                    namespace, name = namespaces[public.path[:-1]], public.path[-1]
                    namespace.functions[name] = (module.name, member.function_for(name))
    for importer in handwritten:
        for function in importer.functions:
            for endpoint in function.endpoints:
                namespace, name = holder(endpoint.path), endpoint.path[-1]
                namespace.functions[name] = (importer.name, function.name)
                namespace.handwritten.add(name)
    return {path: namespaces[path] for path in sorted(namespaces)}


def _raw_ops(modules: Sequence[Module]) -> Namespace:
    raw_ops = Namespace((), own=("lookup",))
    for module in modules:
        for member in module.members:
            name = member.interface.raw_name
            raw_ops.functions[name] = (module.name, member.function_for(name))
            raw_ops.aliases[member.interface.op.name] = name
    return raw_ops
