"""The generator writes text that black leaves alone, and runs black only where it must."""

import random

import black
import pytest

from codegen.definitions import X, Y, api, arg, attr, endpoint, op
from codegen.odd_ops import OddLibrary
from opwright_codegen._output.final_text import UNFORMATTED, final_text
from opwright_codegen._targets import TARGETS
from processes import python

ROUNDS = 20


@pytest.fixture
def formatted(monkeypatch):
    """The texts that black is asked to format."""
    texts, format_str = [], black.format_str
    monkeypatch.setattr(
        black, "format_str", lambda code, mode: texts.append(code) or format_str(code, mode=mode)
    )
    return texts


def modules(project):
    """The text of each generated module but those of `_abi`, which are copies."""
    files = project.files().items()
    return {n: c.decode() for n, c in files if n.endswith((".py", ".pyi")) and "_abi/" not in n}


def blackened(name, text, width):
    return black.format_str(text, mode=black.Mode(line_length=width, is_pyi=name.endswith(".pyi")))


@pytest.mark.parametrize("target", TARGETS)
def test_black_leaves_odd_ops_alone_at_any_width(project, formatted, noting, target):
    judged = excused = 0
    for seed in range(ROUNDS):
        rng = random.Random(f"{target} {seed}")
        library = OddLibrary(rng, longest=rng.choice([12, 40, 90]))
        for _ in range(3):
            library.add_op()
        width = [88, 79, 100][seed] if seed < 3 else rng.randint(30, 130)
        config = f'target = "{target}"\nkernels = ".kernels"\nlibrary = ["_a.so", "_b.so"]\n'
        config += "" if target == "tensorflow-stubs" else 'functions = "extras.py"\n'
        project.write({"extras.py": library.handwritten_module()})
        project.define(library.ops, library.api_defs, f"{config}[tool.black]\nline-length={width}")
        project.run("generate")
        assert not formatted
        for name, text in modules(project).items():
            with noting(f"seed {seed}, width {width}, {name}"):
                assert blackened(name, text, width) == text
            judged += 1
            excused += UNFORMATTED in text
        formatted.clear()
    assert excused <= judged // 10


@pytest.mark.parametrize("width", [1, 29, 30, 60, 88, 1000])
@pytest.mark.parametrize(
    ("target", "out"),
    [("python", "a"), ("tensorflow", "b"), ("tensorflow-stubs", "tensorflow-stubs")],
)
def test_black_leaves_the_fixed_text_alone(project, target, out, width):
    project.define(op("Aa", X, Y), config=f"[tool.black]\nline-length = {width}")
    project.run("generate", "--target", target, "--out", out)
    for name, content in project.files(out).items():
        if name.endswith((".py", ".pyi")):
            assert blackened(name, content.decode(), width) == content.decode(), name
            assert (UNFORMATTED.encode() in content) == (width < 30 or "_abi/" in name), name


@pytest.mark.parametrize(("length", "is_excused"), [(5, False), (25, True), (30, True)])
def test_black_keeps_out_only_if_the_width_of_a_script_decides_a_break(length, is_excused):
    text = final_text(f'warn("{"漢" * length}")\nwarn("{"x" * 50}", "é")\n', 50)
    assert text.startswith(UNFORMATTED) == is_excused


@pytest.mark.parametrize(
    "style",
    [
        "skip-magic-trailing-comma = true",
        "skip_string_normalization = true\nline-length = 50",
        "preview = true",
        'target-version = ["py312", "py313"]',
    ],
)
def test_the_projects_own_black_agrees_under_other_options(project, style):
    inputs = [arg("input", f"rather_long_name_{n}", 'type_attr: "T"') for n in range(5)]
    ops = op(
        "Wide", *inputs, Y, arg("output", "z"), attr("T", "type"), attr("s", "string", 's: ""')
    )
    project.package(ops, api("Wide", endpoint("a.wide")), f"[tool.black]\n{style}")
    python("-m", "black", "--check", "--diff", project.name)


def test_a_users_template_is_formatted_and_may_have_cuts(project, formatted):
    template = '{% include "opwright/_ops/wrapper.py.jinja" %}\n{{ cut }}\nMINE = [ 1,2 ]\n'
    project.write({"templates/_ops/wrapper.py.jinja": template, "ops/b.pbtxt": op("Bb", X, Y)})
    project.define(op("Aa", X, Y), config='templates = "templates"')
    project.run("generate")
    assert "\n\n\nMINE = [1, 2]\n" in modules(project)["_ops/lib.py"]
    formatted.clear()
    project.write({"ops/b.pbtxt": op("Bb", X, Y, 'summary: "Changed."')})
    project.run("generate")
    assert len(formatted) == 1


def test_a_template_for_another_command_does_not_call_for_black(project, formatted):
    project.write({"templates/reference/page.md.jinja": "A page"})
    project.define(op("Aa", X, Y), config='templates = "templates"')
    project.run("generate")
    assert not formatted


def test_a_users_stub_of_implement_still_gets_every_op(project):
    template = "{% for stub in stubs %}{{ stub.declaration }}\n{% endfor %}"
    project.write({"templates/implement.pyi.jinja": template, "ops/b.pbtxt": op("Bb", X, Y)})
    project.define(op("Aa", X, Y), config='templates = "templates"')
    project.run("generate")
    assert modules(project)["implement.pyi"].count("abi.Implementation[") == 2
