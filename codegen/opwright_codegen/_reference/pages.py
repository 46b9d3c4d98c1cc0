"""Lays out the reference: a page for each source, from the same pieces as wrappers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from opwright_codegen._definitions.files import portable_name
from opwright_codegen._definitions.handwritten import HandwrittenFunction
from opwright_codegen._implementation import Implementation, implementations
from opwright_codegen._markdown import safe_blocks, safe_line
from opwright_codegen._output.folder import FolderPlan, plan
from opwright_codegen._output.render import Templates
from opwright_codegen._pipeline import find_sources, sound_library
from opwright_codegen._python.docstrings import Prose, deprecation_message
from opwright_codegen._python.interface import Api, interfaces
from opwright_codegen._python.modules import Module
from opwright_codegen._python.names import Namer, file_name
from opwright_codegen._python.package import build_package, module_name
from opwright_codegen._python.wrappers import Wrapper
from opwright_codegen._reference.entry import WIDTH, Entry, list_item, signature
from opwright_codegen._reference.functions import function_entry
from opwright_codegen._settings import Settings
from opwright_codegen._targets import TARGETS


@dataclass(frozen=True)
class Page:
    """Lists the ops of one source. `name` is its path without the ending, `group` its folder."""

    name: str
    group: str
    entries: list[Entry]
    is_handwritten: bool = False


def plan_reference(settings: Settings, folder: Path) -> FolderPlan:
    library = sound_library(settings, find_sources(settings))
    target = TARGETS[settings.target]
    implemented = implementations(settings) if settings.out and target.has_numpy_kernels else {}
    pages = [
        Page(
            _page_name(module),
            module.group and module_name(module.group),
            [_entry(each, implemented.get(each.interface.op.name)) for each in module.wrappers],
        )
        for module in build_package(
            Api(interfaces(library.ops)), settings, target.dialect(), WIDTH
        ).modules
    ]
    pages += _function_pages(library.functions, Namer(page.name for page in pages))
    templates = Templates(settings.templates)
    package = safe_line(portable_name(settings.out.name)) if settings.out else "Op"
    texts = {"README.md": templates.render("reference/README.md", package=package, pages=pages)}
    for page in pages:
        texts[f"{page.name}.md"] = templates.render("reference/page.md", page=page)
    return plan(folder, {name: text.encode() for name, text in texts.items()}, [".md"])


def _function_pages(functions: Sequence[HandwrittenFunction], namer: Namer) -> Iterator[Page]:
    for file, members in groupby(functions, lambda function: function.file):
        name = namer.claim(f"functions/{file_name(module_name(file.title))}")
        entries = sorted(map(function_entry, members), key=lambda entry: entry.op)
        yield Page(name, "functions", entries, is_handwritten=True)


def _page_name(module: Module) -> str:
    if module.group:
        group = module_name(module.group)
        return f"{file_name(group)}/{file_name(module.name.removeprefix(f'{group}_'))}"
    # Not every file system tells readme from README.
    return "readme_" if module.name == "readme" else module.name


def _entry(wrapper: Wrapper, implementation: Implementation | None) -> Entry:
    interface = wrapper.interface
    op, prose = interface.op, Prose(interface)
    names = [
        f"`{name}`" + (" (deprecated)" if name.endpoint.deprecated else "")
        for name in interface.public_names
    ]
    return Entry(
        op=op.name,
        anchor=op.name.lower().replace(">", ""),
        endpoints=", ".join(names),
        names=", ".join([*names, f"`raw_ops.{interface.raw_name}`"]),
        signature=signature(interface.preferred_name, wrapper.parameters, wrapper.returns),
        summary=safe_blocks(prose.summary),
        brief=safe_line(prose.summary).replace("|", r"\|"),
        description=safe_blocks(prose.description),
        deprecation=safe_line(deprecation_message(op) or ""),
        parameters=[list_item(f"`{name}`: {text}") for name, text in prose.parameters],
        outputs=[list_item(f"`{name}`: {text}") for name, text in prose.outputs],
        support=_support(implementation) if implementation else {},
    )


def _support(implementation: Implementation) -> dict[str, str]:
    parts = {
        "Kernel": implementation.kernel,
        "Shape function": implementation.shape_function,
        "Gradient": implementation.gradient,
    }
    support = {noun: "yes" if function else "no" for noun, function in parts.items()}
    if implementation.is_compiled and not implementation.kernel:
        support["Kernel"] = "on TensorFlow"
    if implementation.is_not_differentiable:
        support["Gradient"] = "not differentiable"
    return support
