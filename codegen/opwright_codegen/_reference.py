"""Writes the Markdown reference: a page for each source, from the same pieces as wrappers."""

from dataclasses import dataclass
from pathlib import Path

from opwright_codegen._config import Settings
from opwright_codegen._definitions.files import portable_name
from opwright_codegen._implementation import Implementation, implementations
from opwright_codegen._markdown import safe_blocks, safe_line
from opwright_codegen._output.folder import FolderPlan, plan
from opwright_codegen._output.render import Templates
from opwright_codegen._pipeline import find_sources, sound_library
from opwright_codegen._python.docstrings import Prose, deprecation_message
from opwright_codegen._python.interface import Api, interfaces
from opwright_codegen._python.names import file_name
from opwright_codegen._python.package import build_package, module_name
from opwright_codegen._python.syntax import INDENT
from opwright_codegen._python.wrappers import Module, Wrapper
from opwright_codegen._targets import TARGETS

_WIDTH = 88


@dataclass(frozen=True)
class Entry:
    """Describes one op, in Markdown. `support` is empty if there is no package to ask."""

    op: str
    anchor: str
    endpoints: str
    names: str
    signature: str
    summary: str
    brief: str
    description: str
    deprecation: str
    parameters: list[str]
    outputs: list[str]
    support: dict[str, str]


@dataclass(frozen=True)
class Page:
    """Lists the ops of one source. `name` is its path without the ending, `group` its folder."""

    name: str
    group: str
    entries: list[Entry]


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
            Api(interfaces(library.ops)), settings, target.dialect(), _WIDTH
        ).modules
    ]
    templates = Templates(settings.templates)
    package = safe_line(portable_name(settings.out.name)) if settings.out else "Op"
    texts = {"README.md": templates.render("reference/README.md", package=package, pages=pages)}
    for page in pages:
        texts[f"{page.name}.md"] = templates.render("reference/page.md", page=page)
    return plan(folder, {name: text.encode() for name, text in texts.items()}, [".md"])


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
    head, tail = f"{interface.preferred_name}(", f") -> {wrapper.returns}"
    return Entry(
        op=op.name,
        anchor=op.name.lower().replace(">", ""),
        endpoints=", ".join(names),
        names=", ".join([*names, f"`raw_ops.{interface.raw_name}`"]),
        signature=_signature(head, wrapper.parameters, tail),
        summary=safe_blocks(prose.summary),
        brief=safe_line(prose.summary).replace("|", r"\|"),
        description=safe_blocks(prose.description),
        deprecation=safe_line(deprecation_message(op) or ""),
        parameters=[_item(*parameter) for parameter in prose.parameters],
        outputs=[_item(*output) for output in prose.outputs],
        support=_support(implementation) if implementation else {},
    )


def _signature(head: str, parameters: list[str], tail: str) -> str:
    """Puts the parameters on the first line, or on the next, or each on its own."""
    together = ", ".join(parameters)
    if len(head + together + tail) <= _WIDTH:
        return head + together + tail
    lines = [together] if len(INDENT + together) <= _WIDTH else [f"{each}," for each in parameters]
    return "\n".join([head, *(INDENT + line for line in lines), tail])


def _item(name: str, text: str) -> str:
    lines = safe_blocks(f"`{name}`: {text}").split("\n")
    return "- " + "\n".join(line and f"  {line}" for line in lines).lstrip()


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
