import re
from pathlib import Path

import pytest

from codegen.definitions import X, Y, allowed, api, arg, attr, endpoint, minimum, op
from opwright_codegen._diagnostics import CODES

UNDOCUMENTED = "--ignore=missing-summary", "--ignore=missing-description"
LIST = 'type: DT_FLOAT number_attr: "N"'


@pytest.mark.parametrize(
    ("code", "ops", "layer"),
    [
        ("too-large", op("A" * 201), ""),
        ("too-large", op("A"), api("A", endpoint("a." * 100 + "a"))),
        ("too-large", op("A", *(attr(f"a{n}", "int") for n in range(1001))), ""),
        ("duplicate-op", op("A") + op("A"), ""),
        ("duplicate-name", op("A", X, attr("x", "int")), ""),
        ("invalid-name", op("lower"), ""),
        ("invalid-name", op("A", arg("input", "two words")), ""),
        ("invalid-name", op("A", attr("half", "int")), ""),
        ("invalid-name", op("A"), api("A", endpoint("../up"))),
        ("invalid-name", op("A", X), api("A", 'in_arg { name: "x" rename_to: "a=1" }')),
        ("attr-type", op("A", attr("n", "list(integer)")), ""),
        ("attr-minimum", op("A", attr("n", "float", more=minimum(1))), ""),
        ("attr-minimum", op("A", attr("n", "int", more="minimum: 1")), ""),
        ("attr-minimum", op("A", attr("n", "list(int)", more=minimum(-1))), ""),
        ("allowed-values", op("A", attr("T", "type", more=allowed('s: "a"'))), ""),
        ("allowed-values", op("A", attr("T", "type", more=allowed("type: DT_FLOAT_REF"))), ""),
        ("default-value", op("A", attr("n", "int", "f: 1")), ""),
        ("default-value", op("A", attr("n", "int", "i: 0", minimum(1))), ""),
        ("default-value", op("A", attr("n", "list(int)", "list {}", minimum(1))), ""),
        ("default-value", op("A", attr("m", "string", 's: "c"', allowed('s: "a"'))), ""),
        ("default-value", op("A", attr("t", "tensor", "tensor { dtype: 3 int_val: [1, 2] }")), ""),
        (
            "default-value",
            op("A", attr("n", "int")),
            api("A", 'attr { name: "n" default_value { b: true } }'),
        ),
        ("default-value", op("A", attr("t", "tensor", "tensor { dtype: 1 int_val: 1 }")), ""),
        ("default-value", op("A", attr("t", "tensor", "tensor { dtype: 3 scomplex_val: 1 }")), ""),
        ("arg-type", op("A", arg("input", "x", "")), ""),
        ("arg-type", op("A", arg("output", "y", "type: DT_FLOAT_REF")), ""),
        ("arg-type", op("A", arg("input", "x", 'type: 1 type_attr: "T"'), attr("T", "type")), ""),
        ("arg-attr", op("A", arg("input", "x", 'type_attr: "T"')), ""),
        ("arg-attr", op("A", arg("input", "x", 'type_attr: "T"'), attr("T", "int")), ""),
        ("arg-attr", op("A", arg("input", "x", LIST), attr("N", "int")), ""),
        ("unknown-op", op("A"), api("B")),
        ("unknown-arg", op("A", X), api("A", 'out_arg { name: "x" }')),
        ("arg-order", op("A", X), api("A", 'arg_order: ["x", "x"]')),
        ("renamed", op("A", arg("input", "from")), ""),
        ("renamed", op("Import"), ""),
        ("unused-endpoint", op("A"), api("A", "visibility: HIDDEN", endpoint("a"))),
        ("deprecation-reason", op("A", "deprecation { version: 3 }"), ""),
    ],
    ids=lambda value: value if value in CODES else "",
)
def test_rule_finds_its_mistake_and_can_be_switched_off(project, code, ops, layer):
    project.define(ops, layer)
    assert [finding["code"] for finding in project.findings("lint", *UNDOCUMENTED)] == [code]
    project.define(ops, layer, f'ignore = ["{code}"]')
    assert project.findings("lint", *UNDOCUMENTED) == []


def test_missing_docs_are_warnings_and_can_be_ignored_by_op(project):
    project.define(op("Bare", X) + op("Old", X), config='ignore = ["missing-summary:O*"]')
    assert [(f["op"], f["code"], f["severity"]) for f in project.findings("lint")] == [
        ("Bare", "missing-summary", "warning"),
        ("Bare", "missing-description", "warning"),
        ("Old", "missing-description", "warning"),
    ]


def test_each_format_points_at_the_field(project, monkeypatch):
    bad = '\n  input_arg {\n    name: "b"\n    type_attr: "Tb"\n  }\n'
    project.write({"a,b.pbtxt": op("Mul", X, Y, attr("T", "type"), bad)})
    message = 'input "b" has type_attr "Tb", but the op has no such attr (did you mean "T"?)'
    command = "lint", "--ops=a,b.pbtxt"
    text = f"a,b.pbtxt:4:5: error: Mul: {message} [arg-attr]\n"
    assert project.run(*command, status=1).stdout == text
    place = {"op": "Mul", "file": "a,b.pbtxt", "line": 4, "column": 5}
    record = place | {"code": "arg-attr", "message": message, "severity": "error"}
    assert project.findings(*command) == [record]
    monkeypatch.setenv("GITHUB_WORKSPACE", str(project.folder.parent))
    annotation = f"::error file=project/a%2Cb.pbtxt,line=4,col=5,title=arg-attr::Mul: {message}\n"
    assert project.run(*command, "--format=github", status=1).stdout == annotation


@pytest.mark.parametrize("form", ["text", "github"])
def test_a_name_cannot_start_a_line_of_its_own(project, form):
    project.define(op(r"A\n::error::100%"))
    assert len(project.run("lint", f"--format={form}", status=1).stdout.splitlines()) == 1


def test_every_code_is_documented():
    page = (Path(__file__).parents[2] / "docs/checks.md").read_text("utf-8")
    first_cells = " ".join(re.findall(r"^\| ([^|]*)", page, re.M))
    assert [code for code in CODES if f"`{code}`" not in first_cells] == []
