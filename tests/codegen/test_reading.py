"""Files as people save them, and what is said about those that cannot be read."""

import pytest
from google.protobuf import text_format
from hypothesis import given, settings
from hypothesis import strategies as st

from codegen.definitions import X, Y, api, op
from opwright import _proto

OPS = op("Dim", X, Y, 'summary: "Dims à la <<END # not a comment"')
API = """\
# description: <<END
op {
  graph_op_name: "Dim"
  description: <<END
Says "a\\b" {
ENDLESS
END
}
"""


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text.rstrip(),
        lambda text: text.replace("op {", "op: <").rstrip().removesuffix("}") + ">,",
        lambda text: text.replace("op {", "op: [{").rstrip() + "]",
    ],
)
def test_way_of_saving_changes_nothing(project, save):
    doc = project.package(OPS, API).dim.__doc__
    assert "Dims à la <<END # not a comment" in doc
    assert 'Says "a\\b" {\n    ENDLESS\n' in doc
    project.define(save(OPS), save(API))
    project.run("generate", "--check")


def test_binary_file_gives_the_same_package_and_litter_is_ignored(project):
    project.package(OPS)
    (project.folder / "ops/lib.pbtxt").rename("ops/lib.pbtxt.bak")
    binary = text_format.Parse(OPS, _proto.OpList()).SerializeToString()
    project.write({"ops/lib.pb": binary, "ops/.lib.pbtxt": b"\xff", "ops/sub/lib.pbtxt": OPS})
    project.run("generate", "--check")
    project.write({"ops/lib.pb": binary[:-2]})
    assert "ops/lib.pb: error: this is not a whole" in project.run("generate", status=1).output


@pytest.mark.parametrize(
    ("line", "column", "words"),
    [
        (b'sumary: "a"', 1, 'did you mean "summary"'),
        (b"input_arg { type: DT_FLAOT }", 19, 'did you mean "DT_FLOAT"'),
        ("summary: \u201ca\u201d".encode(), 10, "straight quotes"),
        (b'summary: "caf\xe9"', 14, "UTF-8"),
        (rb'summary: "C:\dir"', 13, "escape"),
        (b"description: <<END", 14, "never ends"),
        (b"<<<<<<< ours", 1, "merge conflict"),
        (b"// why", 1, "begins with #"),
        (b"op {", 1, '"}" missing'),
        (b'graph_op_name: "A"', 1, "api-defs"),
        (b"a {" * 5000, 150, "nest more than 50"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_syntax_mistake_has_its_place_and_cause(project, line, column, words):
    project.define(b'op {\n  name: "A" description: <<X\ntext\nX\n} op {\n' + line + b"\n}\n")
    [finding] = project.findings("lint", "--ignore=missing-summary")
    assert (finding["line"], finding["column"], finding["code"]) == (6, column, "syntax")
    assert words in finding["message"]


def test_one_run_reports_every_mistake_and_keeps_the_output(project):
    project.package(OPS)
    before = project.files()
    ops = op("A", "nmae: 1") + op("B", "attr { name: 1 }") + op("C", 'input_arg { name: "x" }')
    project.define(ops + OPS, api("Dim", 'in_arg { name: "z" }'))
    lines = project.run("generate", status=1).stderr.splitlines()
    places = [line.split(": error: ")[0].rsplit(":", 1)[0] for line in lines]
    assert places == ["api/lib.pbtxt:1", "ops/lib.pbtxt:1", "ops/lib.pbtxt:2", "ops/lib.pbtxt:3"]
    assert project.files() == before


def test_api_def_of_another_op_only_warns_when_generating(project):
    project.define(OPS, api("Dimm"))
    for _ in ("first run", "cached run"):
        assert 'warning: Dimm: graph_op_name names no op (did you mean "Dim"?)' in (
            project.run("generate").stderr
        )


PIECES = [
    *'{}<>[]:,;"\\\n#',
    "op",
    "name",
    '"A"',
    "attr",
    "input_arg",
    "type",
    "<<E\n",
    "\nE",
    "9" * 11,
]


@settings(max_examples=150)
@given(st.lists(st.sampled_from(PIECES)).map(" ".join), st.integers(0, len(OPS)))
def test_no_text_crashes_the_reader(project, noise, place):
    project.define(OPS[:place] + noise + OPS[place:])
    lines = noise.count("\n") + 2
    assert all(1 <= finding["line"] <= lines for finding in project.findings("lint"))
