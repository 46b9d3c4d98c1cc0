"""What is public is public for good, so every change to it shows in public_surface.txt.

Refresh that with: uv run python tests/test_public_surface.py
"""

import abc
import ast
import dis
import importlib
import inspect
import itertools
import pickle
import pkgutil
import re
from pathlib import Path

import click
import pytest

import opwright
from opwright_codegen.__main__ import main

ROOT = Path(__file__).parent.parent
SNAPSHOT = Path(__file__).with_name("public_surface.txt")
MODULES = [
    "opwright",
    "opwright.abi",
    "opwright.dtypes",
    "opwright.shapes",
    "opwright.testing",
    "opwright_codegen",
]
PLUMBING = {"__getstate__", "__reduce__", "__repr__", "__setstate__", "__str__"}
HANDED_OUT = {  # Only opwright makes these, so their constructors are not public.
    *("DType", "DeviceOp", "Function", "NodeState", "OpCall", "Operation", "Ref"),
    *("SavedModel", "Signature", "TensorInfo", "TracedFunction"),
}


def is_ours(value):
    return getattr(value, "__module__", "").startswith("opwright")


def public_names():
    for module in map(importlib.import_module, MODULES):
        yield from ((module.__name__, n, getattr(module, n)) for n in sorted(module.__all__))


def is_special(name, value):
    """Which methods a dataclass makes depends on the release of Python, so they are left out."""
    if not (name.endswith("__") and inspect.isfunction(value) and is_ours(value)):
        return False
    return name == "__init__" or (name not in PLUMBING and value.__code__.co_filename[0] != "<")


def members(cls):
    """What a class and its private bases add: public attributes, and special methods of ours."""
    found = {}
    bases = itertools.takewhile(lambda base: base.__name__ not in opwright.__all__, cls.__mro__[1:])
    for base in filter(is_ours, reversed([cls, *bases])):
        for name, value in (inspect.get_annotations(base) | dict(vars(base))).items():
            if name[0] != "_" or is_special(name, value):
                found[name] = getattr(value, "__func__", value)
            if name == "__init__" and inspect.isfunction(value):
                stores = (op for op in dis.get_instructions(value) if op.opname == "STORE_ATTR")
                found |= {op.argval: None for op in stores if op.argval[0] != "_"}
    if cls.__name__ in HANDED_OUT:
        del found["__init__"]
    return sorted(found.items())


def signature(function):
    """Without annotations, whose text depends on the releases of Python and NumPy."""
    whole = inspect.signature(function)
    parameters = [each.replace(annotation=each.empty) for each in whole.parameters.values()]
    return re.sub(r" at 0x\w+", "", str(inspect.Signature(parameters)))


def describe(name, value):
    if name.startswith("opwright.abi.") and (short := name.split(".")[-1]) in opwright.__all__:
        yield f"{name} = opwright.{short}"
    elif inspect.isclass(value) and not hasattr(value, "__origin__"):
        bases = (
            b.__name__
            for b in value.__mro__[1:-1]
            if b.__name__ in opwright.__all__ or not is_ours(b)
        )
        yield f"class {name}({', '.join(bases)})"
        for member, each in members(value):
            yield f"    {member}{signature(each) if inspect.isfunction(each) else ''}"
    else:
        yield f"{name}{signature(value) if inspect.isfunction(value) else ''}"


def flag(parameter):
    words = [parameter.opts[0] if isinstance(parameter, click.Option) else parameter.name.upper()]
    if isinstance(parameter.type, click.Choice):
        words.append("|".join(parameter.type.choices))
    traits = {"required": parameter.required, "repeated": parameter.multiple or parameter.nargs < 0}
    return " ".join(words + [f"({trait})" for trait, holds in traits.items() if holds])


def surface():
    lines = [line for *path, value in public_names() for line in describe(".".join(path), value)]
    for verb, command in sorted(main.commands.items()):
        lines += [f"$ opwright {verb}", *(f"    {flag(each)}" for each in command.params)]
    return "\n".join(lines) + "\n"


def test_surface_is_the_recorded_one():
    assert surface().splitlines() == SNAPSHOT.read_text("utf-8").splitlines(), __doc__


@pytest.mark.parametrize("package", ["opwright", "opwright.testing", "opwright_codegen"])
def test_other_modules_are_private(package):
    found = pkgutil.iter_modules(importlib.import_module(package).__path__)
    assert {f"{package}.{each.name}" for each in found if each.name[0] != "_"} <= set(MODULES)


def bound_names(statement):
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return [statement.name]
    targets = getattr(statement, "targets", [getattr(statement, "target", None)])
    return [target.id for target in targets if isinstance(target, ast.Name)]


@pytest.mark.parametrize("name", MODULES)
def test_all_lists_every_public_name(name):
    module = importlib.import_module(name)
    body = ast.parse(inspect.getsource(module)).body
    defined = {each for statement in body for each in bound_names(statement) if each[0] != "_"}
    assert defined <= set(module.__all__)


def test_type_checkers_see_the_names_that_exist():
    body = ast.parse(inspect.getsource(opwright)).body
    for_types = next(statement for statement in body if isinstance(statement, ast.If))
    imports = [each for each in for_types.body if isinstance(each, ast.ImportFrom)]
    assert sorted(alias.asname for each in imports for alias in each.names) == opwright.__all__


def test_functions_and_classes_show_a_public_path():
    for _, name, value in public_names():
        is_definition = inspect.isfunction(value) or type(value) in (type, abc.ABCMeta)
        if is_definition:
            assert value.__module__ in MODULES, name
            assert pickle.loads(pickle.dumps(value)) is value


def statements(module):
    """Yields a module's statements, and those in the first branch of each `if`."""
    for statement in module.body:
        yield from statement.body if isinstance(statement, ast.If) else [statement]


def documented_variables():
    """Aliases and constants have no `__doc__`; a string after the assignment documents them."""
    for path in (ROOT / "runtime/opwright").rglob("*.py"):
        for first, second in itertools.pairwise(statements(ast.parse(path.read_bytes()))):
            if isinstance(second, ast.Expr) and isinstance(second.value, ast.Constant):
                yield from bound_names(first)


def test_every_name_has_a_docstring():
    variables = set(documented_variables())
    lacking = [
        f"{module}.{name}"
        for module, name, value in public_names()
        if not (
            name in variables or ((is_ours(value) or inspect.ismodule(value)) and value.__doc__)
        )
    ]
    assert not lacking, ", ".join(lacking)


def test_every_name_and_flag_is_in_the_docs():
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    text = "\n".join(page.read_text("utf-8") for page in pages)
    words = set(re.findall(r"--[\w-]+|(?<=`)-[A-Z]|(?<=[`.])\w+|(?<=opwright )\w+", text))
    names = {f"{module}.{name}": name for module, name, _ in public_names()}
    for verb, command in main.commands.items():
        options = (each for each in command.params if isinstance(each, click.Option))
        names |= {verb: verb} | {f"{verb} {each.opts[0]}": each.opts[0] for each in options}
    lacking = [full for full, name in names.items() if name not in words]
    assert not lacking, ", ".join(lacking)


def test_the_docs_name_the_constructors_that_are_private():
    page = (ROOT / "docs/architecture.md").read_text("utf-8")
    [paragraph] = [each for each in page.split("\n\n") if "constructors" in each]
    assert set(re.findall(r"`(\w+)`", paragraph)) == HANDED_OUT


def test_every_flag_has_help():
    for verb, command in main.commands.items():
        assert not command.get_short_help_str(limit=62).endswith("..."), verb
        assert all(each.help for each in command.params if isinstance(each, click.Option)), verb


if __name__ == "__main__":
    SNAPSHOT.write_bytes(surface().encode())
