import re

import pytest

from codegen.definitions import (
    X,
    Y,
    allowed,
    api,
    arg,
    attr,
    commit,
    endpoint,
    function,
    git,
    minimum,
    op,
)

Z = arg("input", "z")
GENERIC = arg("input", "x", 'type_attr: "T"'), arg("output", "y", 'type_attr: "T"')
EMPTY_LIST = attr("N", "int", "i: 0", minimum(0))
ONE_ITEM = attr("N", "int", "i: 1", minimum(1))
MANY = 'type: DT_FLOAT number_attr: "N"'
REF = "type: DT_FLOAT is_ref: true"

# The fields before and after, and the codes that the change gets.
CHANGES = {
    "docs": ([X], [X, 'summary: "New."'], ""),
    "defaulted attr added": ([X], [X, attr("k", "int", "i: 1")], ""),
    "nan default kept": ([attr("k", "float", "f: nan")], [attr("k", "float", "f: nan")], ""),
    "made generic": ([X, Y], [*GENERIC, attr("T", "type", "type: DT_FLOAT")], ""),
    "more allowed": (
        [attr("m", "string", more=allowed('s: "a"'))],
        [attr("m", "string", more=allowed('s: ["a", "b"]'))],
        "",
    ),
    "input stops being a ref": ([arg("input", "x", REF)], [X], ""),
    "input becomes a ref": ([X], [arg("input", "x", REF)], "ref-changed"),
    "output stops being a ref": ([arg("output", "y", REF)], [Y], "ref-changed"),
    "required attr added": ([], [attr("k", "int")], "attr-added parameter-added"),
    "attr removed": ([attr("k", "int", "i: 1")], [], "attr-removed parameter-removed"),
    "attr retyped": (
        [attr("k", "int")],
        [attr("k", "float")],
        "attr-type-changed parameter-type-changed",
    ),
    "minimum raised": (
        [attr("k", "int", more=minimum(0))],
        [attr("k", "int", more=minimum(1))],
        "attr-narrowed parameter-type-changed",
    ),
    "dtypes narrowed": (
        [*GENERIC, attr("T", "type")],
        [*GENERIC, attr("T", "type", more=allowed("type: [DT_FLOAT, DT_HALF]"))],
        "attr-narrowed parameter-type-changed result-changed",
    ),
    "default changed": (
        [attr("k", "int", "i: 1")],
        [attr("k", "int", "i: 2")],
        "default-changed parameter-default-changed",
    ),
    "func default changed": (
        [attr("f", "func", function("f: 0.5"))],
        [attr("f", "func", function("f: 0.25"))],
        "default-changed parameter-default-changed",
    ),
    "nested func default changed": (
        [attr("f", "list(func)", f"list {{ {function(function('list { i: 1 }'))} }}")],
        [attr("f", "list(func)", f"list {{ {function(function('list { f: 1 }'))} }}")],
        "default-changed parameter-default-changed",
    ),
    "func default reordered": (
        [attr("f", "func", 'func { attr { key: "a" value {} } attr { key: "b" value {} } }')],
        [attr("f", "func", 'func { attr { key: "b" value {} } attr { key: "a" value {} } }')],
        "",
    ),
    "default added": ([attr("k", "int")], [attr("k", "int", "i: 1")], "parameter-moved"),
    "input added": ([X], [X, Z], "inputs-changed parameter-added"),
    "empty list added": ([X], [X, arg("input", "z", MANY), EMPTY_LIST], "parameter-added"),
    "input renamed": ([X], [Z], "parameter-removed"),
    "inputs swapped": ([X, Z], [Z, X], "parameter-moved"),
    "input becomes a list": ([X], [arg("input", "x", MANY), ONE_ITEM], "parameter-type-changed"),
    "output becomes a list": ([Y], [arg("output", "y", MANY), ONE_ITEM], "result-changed"),
    "only output renamed": ([Y], [arg("output", "w")], "outputs-changed"),
    "output retyped": (
        [Y],
        [arg("output", "y", "type: DT_INT32")],
        "outputs-changed result-changed",
    ),
}


def codes(findings):
    return {finding["code"] for finding in findings}


@pytest.mark.parametrize("change", CHANGES)
def test_change_to_an_op_def(project, change):
    old, new, expected = CHANGES[change]
    project.write({"old.pbtxt": op("A", *old), "new.pbtxt": op("A", *new)})
    found = project.findings("breaking", "--ops=new.pbtxt", "--against=old.pbtxt")
    assert codes(found) == set(expected.split())


def dtypes(names, default=None):
    listed = ", ".join(f"DT_{name}" for name in names.split())
    return attr("T", "type", default and f"type: DT_{default}", allowed(f"type: [{listed}]"))


@pytest.mark.parametrize(
    ("old", "new", "on_numpy", "on_tensorflow"),
    [
        (dtypes("FLOAT"), dtypes("FLOAT DOUBLE HALF COMPLEX64 STRING"), "", ""),
        (dtypes("INT32"), dtypes("INT32 INT64 FLOAT BOOL"), "", ""),
        (dtypes("FLOAT"), dtypes("FLOAT INT32"), "float32 1 int32", ""),
        (dtypes("DOUBLE"), dtypes("DOUBLE FLOAT"), "float64 1 float32", ""),
        (dtypes("HALF BFLOAT16"), dtypes("BFLOAT16 HALF"), "float16 1 bfloat16", ""),
        (dtypes("FLOAT", "FLOAT"), dtypes("FLOAT INT32", "FLOAT"), "", "float32 1 int32"),
        (dtypes("INT32 INT64"), dtypes("INT32 INT64", "INT64"), "int32 1 int64", ""),
    ],
)
def test_change_to_the_dtype_that_a_python_value_gets(project, old, new, on_numpy, on_tensorflow):
    project.write({"old.pbtxt": op("A", *GENERIC, old)})
    for target, expected in {"python": on_numpy, "tensorflow": on_tensorflow}.items():
        project.define(op("A", *GENERIC, new), config=f'target = "{target}"')
        found = project.findings("breaking", "--against=old.pbtxt")
        assert codes(found) == ({"result-changed"} if expected else set())
        words = (re.findall(r"(?:dtype|as|now has) (\w*\d)", each["message"]) for each in found)
        assert [word for each in words for word in each] == expected.split()


def test_a_dtype_that_no_result_has_may_change(project):
    project.write({"old.pbtxt": op("A", GENERIC[0], Y, dtypes("INT64"))})
    project.define(op("A", GENERIC[0], Y, dtypes("INT32 INT64")))
    assert project.findings("breaking", "--against=old.pbtxt") == []


def test_an_api_def_can_change_the_dtype_that_a_python_value_gets(project):
    ops = op("A", *GENERIC, dtypes("FLOAT DOUBLE"))
    project.define(ops)
    commit()
    project.define(ops, api("A", 'attr { name: "T" default_value { type: DT_DOUBLE } }'))
    assert codes(project.findings("breaking", "--against=HEAD")) == {"result-changed"}


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        (endpoint("b") + endpoint("a", "deprecated: true"), set()),
        (endpoint("b"), {"endpoint-removed"}),
        ("visibility: HIDDEN", {"endpoint-removed"}),
        ("visibility: SKIP", {"wrapper-removed"}),
        ('arg_order: ["z", "x"]', {"parameter-moved"}),
        ('in_arg { name: "x" rename_to: "w" }', {"parameter-removed"}),
        ('out_arg { name: "y" rename_to: "w" }', {"result-changed"}),
        ('attr { name: "k" default_value { i: 2 } }', {"parameter-default-changed"}),
    ],
)
def test_change_to_an_api_def_is_seen_against_a_commit(project, fields, expected):
    ops = op("A", X, Z, Y, arg("output", "v"), attr("k", "int", "i: 1"))
    project.define(ops)
    commit()
    project.define(ops, api("A", fields))
    found = project.findings("breaking", "--against=HEAD")
    assert codes(found) == expected
    assert all(finding["level"] == "python" for finding in found)


def test_commit_is_read_by_its_own_config_from_any_folder(project, monkeypatch):
    config = '[tool.opwright]\nops = "{}"\nout = "pkg"\n'
    project.write(
        {"lib/pyproject.toml": config.format("was"), "lib/was/a.pbtxt": op("A") + op("B")}
    )
    commit()
    git("mv", "lib/was", "lib/now")
    project.write({"lib/pyproject.toml": config.format("now"), "lib/now/a.pbtxt": op("A")})
    status = git("status", "--porcelain")
    monkeypatch.chdir("lib/now")
    found = project.findings("breaking", "--against=HEAD")
    assert [(f["op"], f["file"], f["line"], f["level"]) for f in found] == [
        ("B", "../was/a.pbtxt", 2, "graph"),
        ("B", "../was/a.pbtxt", 2, "python"),
    ]
    assert git("status", "--porcelain") == status


def test_flags_name_the_paths_in_the_commit_too(project):
    project.write({"a.pbtxt": op("A", X)})
    commit()
    project.write({"a.pbtxt": op("A", Z)})
    found = project.findings("breaking", "--ops=a.pbtxt", "--against=HEAD")
    assert codes(found) == {"parameter-removed"}


def test_commit_from_before_opwright_breaks_nothing_but_a_typo_is_an_error(project):
    commit()
    project.define(op("A"))
    assert project.findings("breaking", "--against=HEAD") == []
    assert "neither a path nor" in project.run("breaking", "--against=HAED", status=2).stderr


def test_earlier_path_gets_todays_api_defs_unless_it_has_its_own(project):
    layer = api("A", endpoint("b"), 'attr { name: "k" rename_to: "n" }') + api("New")
    project.define(op("A", X, attr("k", "int", "i: 1")) + op("New"), layer)
    project.write({"old.pbtxt": op("A", X), "old_api.pbtxt": api("A", endpoint("c"))})
    assert project.findings("breaking", "--against=old.pbtxt") == []
    found = project.findings("breaking", "--against=old.pbtxt", "--against-api-defs=old_api.pbtxt")
    assert codes(found) == {"endpoint-removed"}


def test_op_that_moves_to_another_package_breaks_only_callers(project):
    config = '[tool.opwright]\nops = "a.pbtxt"\n'
    config += '[[tool.opwright.packages]]\nout = "{}"\ninclude = "A"\n'
    config += '[[tool.opwright.packages]]\nout = "rest"\nexclude = "A"\n'
    for folder, package in {"old": "one", ".": "two"}.items():
        files = {"pyproject.toml": config.format(package), "a.pbtxt": op("A") + op("B")}
        project.write({f"{folder}/{name}": text for name, text in files.items()})
    found = project.findings("breaking", "--against=old")
    assert [(finding["op"], finding["code"]) for finding in found] == [("A", "wrapper-removed")]
