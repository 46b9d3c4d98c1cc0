"""The reference and `breaking` treat a handwritten function as they treat a wrapper."""

import shutil
from pathlib import Path

import pytest

from codegen.definitions import X, Y, api, attr, commit, endpoint, op

OPS = op("HandMean", X, Y, attr("axis", "int", "i: 0"))
HIDDEN = api("HandMean", "visibility: HIDDEN")
DOCUMENTED = '''
import typing
from typing_extensions import deprecated

@typing.overload
def mean(x: int, /) -> float: ...
@typing.overload
def mean(x: str, /, *, mode: typing.Literal['a'] = 'a') -> str: ...
@deprecated("Use `average`.")
def mean(x, /, **options):
    """Averages <img src=x> a
    series.

    It is fast.

    Args:
        x (int): The series,
            in one piece.
        **options: The rest.

    Returns:
        One number.
    """

ENDPOINTS = {mean: ["math.mean", "mean"]}
'''
PAGE = """
## math.mean

Averages &lt;img src=x> a
series.

**Deprecated.** Use `average`.

```pyi
math.mean(x: int, /) -> float
math.mean(x: str, /, *, mode: typing.Literal["a"] = "a") -> str
```

It is fast.

Parameters:

- `x`: The series,
  in one piece.
- `**options`: The rest.

Outputs:

- One number.

Names: `math.mean`, `mean`.
"""


def define(project, code, api_defs=HIDDEN, config=""):
    project.write({"extras/__init__.py": "", "extras/sub/series.py": code})
    project.define(OPS, api_defs, f'functions = "extras"\n{config}')


def function(parameters, names='"mean", "math.mean"', name="mean"):
    return f"def {name}({parameters}): ...\nENDPOINTS = {{{name}: [{names}]}}\n"


def breaks(project):
    found = project.findings("breaking", "--against", "HEAD")
    assert all(each["level"] == "python" for each in found)
    return sorted((each["op"], each["code"]) for each in found)


@pytest.mark.parametrize("target", ["python", "tensorflow"])
def test_the_reference_has_a_page_for_each_module(project, target):
    define(project, DOCUMENTED, config=f'docs = "docs"\ntarget = "{target}"')
    project.run("generate")
    project.run("docs")
    pages = project.files("docs")
    assert pages["functions/sub_series.md"].decode().endswith(PAGE)
    assert b"[math.mean](functions/sub_series.md#mathmean) | `math.mean`, " in pages["README.md"]


CHANGES = {
    "x, /, axis=0, *, keep=False": [],
    "renamed: int, /, axis: int = 0, keep=False, more=1, *rest, **others": [],
    "x, /, axis=1, *, keep=False": ["parameter-default-changed"],
    "x, /, axis=0, *, keep": ["parameter-default-changed"],
    "x, /, dim=0, *, keep=False": ["parameter-removed"],
    "x, /, axis=0": ["parameter-removed"],
    "x, /, *, axis=0, keep=False": ["parameter-moved"],
    "x, /, keep=False, axis=0": ["parameter-moved"],
    "x, axis=0, /, *, keep=False": ["parameter-moved"],
    "x, /, axis=0, *, keep=False, scale": ["parameter-added"],
}


def test_a_change_to_the_parameters_is_found_once(project, noting):
    define(project, function("x, /, axis=0, *, keep=False"))
    commit()
    for parameters, codes in CHANGES.items():
        define(project, function(parameters, name="average"))
        with noting(parameters):
            assert breaks(project) == [("mean", code) for code in codes]


def test_parameters_that_collect_the_rest_must_stay(project):
    define(project, function("x, *rest, **options"))
    commit()
    define(project, function("x, y=0, *more"))
    assert breaks(project) == [("mean", "parameter-moved"), ("mean", "parameter-removed")]


def test_a_name_that_is_gone_is_found_and_can_be_accepted(project):
    define(project, function("x"))
    commit()
    define(project, function("x", '"mean"'))
    assert breaks(project) == [("math.mean", "endpoint-removed")]
    define(project, function("x", '"mean"'), config='ignore = "endpoint-removed:math.mean"')
    assert breaks(project) == []


def test_a_function_may_take_the_place_of_a_wrapper_if_it_takes_the_same_calls(project):
    project.define(OPS, api("HandMean", endpoint("mean")))
    commit()
    define(project, function("x, axis=0, keepdims=False, name=None"))
    assert breaks(project) == []
    project.run("breaking", "--against", "ops")
    define(project, function("x, axis=None, name=None"))
    [finding] = project.findings("breaking", "--against", "HEAD")
    assert (finding["file"], finding["line"]) == ("extras/sub/series.py", 1)
    assert "had the default 0 and now has None" in finding["message"]


def test_a_wrapper_that_takes_the_place_of_a_function_must_take_its_calls(project):
    define(project, function("x, axis=0", '"mean"'))
    commit()
    project.define(OPS, api("HandMean", endpoint("mean")))
    assert breaks(project) == [("mean", "parameter-moved")]


def test_the_example_has_a_function_in_its_reference_and_under_breaking(project):
    pytest.importorskip("clang")
    example = Path(__file__).parents[2] / "examples/cpp_library"
    for file in filter(Path.is_file, example.iterdir()):
        shutil.copy(file, project.folder)
    commit()
    project.run("docs")
    assert (
        b"moving_average(x: tf.Tensor, "
        in project.files("reference")["functions/series_functions.md"]
    )
    module = project.folder / "series_functions.py"
    module.write_text(module.read_text("utf-8").replace("= 0.5", "= 0.9"), "utf-8")
    assert breaks(project) == [("moving_average", "parameter-default-changed")]
