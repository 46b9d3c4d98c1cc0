"""The output folder: drift, other people's files, interrupted runs, and the cache."""

import os
import shutil
from pathlib import Path

import pytest

from codegen.definitions import X, Y, api, arg, attr, endpoint, op
from opwright_codegen._output.render import Templates
from processes import opwright

OPS = op("Keep", X, Y)
EXTRA = {"ops/extra.pbtxt": op("Extra"), "api/extra.pbtxt": api("Extra", endpoint("a.b.extra"))}


@pytest.fixture
def built(project):
    project.package(OPS)
    return project


def times(project):
    return {name: (project.out / name).stat().st_mtime_ns for name in project.files()}


def remove_extra(project):
    for name in EXTRA:
        (project.folder / name).unlink()


def test_check_shows_each_kind_of_drift_and_generate_repairs_it(built):
    clean = built.files()
    built.write(EXTRA)
    built.run("generate")
    remove_extra(built)
    module = built.out / "_ops/lib.py"
    module.write_bytes(module.read_bytes().replace(b"def keep", b"def kept"))
    (built.out / "py.typed").unlink()
    drifted = built.files()
    output = built.run("generate", "--check", status=1).stdout
    for expected in (
        "lib.py is out of date",
        "-def kept",
        "py.typed is missing",
        "extra.py is stale",
    ):
        assert expected in output
    assert built.files() == drifted
    built.run("generate")
    assert built.files() == clean


def test_only_changed_files_are_written(built):
    built.write(EXTRA)
    built.run("generate")
    for name in built.files():
        os.utime(built.out / name, (0, 0))
    built.define(op("Keep", X, Y, 'summary: "Keeps."'))
    built.run("generate")
    assert [name for name, time in times(built).items() if time and "." in name] == ["_ops/lib.py"]


def test_checkout_with_crlf_is_no_drift(built):
    built.write({built.out / n: c.replace(b"\n", b"\r\n") for n, c in built.files().items() if c})
    built.run("generate", "--check")


def test_files_of_others_are_kept_even_if_they_are_copies(built):
    shutil.copy(built.out / "raw_ops.py", built.out / "mine.py")
    built.run("generate", "--ops=ops", f"--out={built.out}/inner")
    before = built.files()
    built.run("generate", "--check")
    built.run("generate")
    assert built.files() == before


@pytest.mark.parametrize(
    "first_lines", ["# Mine now. It said:\n{}", "# It said: {}", "{} (no more)"]
)
def test_a_file_that_only_quotes_the_mark_is_neither_deleted_nor_replaced(built, first_lines):
    built.write(EXTRA)
    built.run("generate")
    mine = built.out / "a/b/__init__.py"
    text = first_lines.format(mine.read_text("utf-8").partition("\n")[0]) + "\nMINE = 1\n"
    mine.write_text(text, "utf-8")
    assert "in the way" in built.run("generate", status=2).stderr
    remove_extra(built)
    built.run("generate")
    assert mine.read_text("utf-8") == text


def test_a_generated_file_that_an_editor_gave_a_bom_is_still_ours(built):
    clean = built.files()
    built.write({built.out / "raw_ops.py": b"\xef\xbb\xbf" + clean["raw_ops.py"]})
    built.run("generate")
    assert built.files() == clean


@pytest.mark.parametrize("obstacle", ["a", "a/b/__init__.py", "a/b/__init__.py/file"])
def test_file_in_the_way_stops_the_run_before_any_write(built, obstacle):
    built.write(EXTRA | {built.out / obstacle: "mine"})
    before = built.files()
    assert "in the way" in built.run("generate", status=2).stderr
    assert built.files() == before


@pytest.mark.parametrize("writes", range(4))
def test_next_run_heals_one_that_stopped(built, monkeypatch, writes):
    clean, replace, allowed = built.files(), Path.replace, iter(range(writes))

    def failing(source, target):
        if next(allowed, None) is None:
            raise OSError(28, "No space left on device")
        return replace(source, target)

    built.write(EXTRA)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", failing)
        assert "No space left" in built.run("generate", status=2).stderr
    remove_extra(built)
    built.run("generate")
    assert built.files() == clean


PAIR = op("Pa_ir", X, Y, arg("output", "z"), attr("k", "int", "i: 1"))
EDITS = {
    "the OpDef": {"ops/lib.pbtxt": PAIR.replace("i: 1", "i: 2")},
    "an ApiDef": {"api/more.pbtxt": api("Pa_ir", 'in_arg { name: "x" rename_to: "u" }')},
    "a deprecated name": {"api/more.pbtxt": api("Pa_ir", endpoint("was", "deprecated: true"))},
    "a namespace that takes its name": {
        "ops/b.pbtxt": op("B"),
        "api/b.pbtxt": api("B", endpoint("pa_ir.b")),
    },
    "a class that takes its result's name": {"ops/b.pbtxt": PAIR.replace("Pa_ir", "PaIr")},
    "the line length": {
        "pyproject.toml": '[tool.black]\nline-length=50\n[tool.opwright]\nops="ops"\nout="OUT"'
    },
}


@pytest.mark.parametrize("edit", EDITS)
def test_a_run_after_an_edit_writes_what_a_first_run_would(project, monkeypatch, edit):
    project.define(PAIR)
    project.run("generate")
    project.write({name: text.replace("OUT", project.name) for name, text in EDITS[edit].items()})
    project.run("generate")
    monkeypatch.setenv("OPWRIGHT_CACHE_DIR", str(project.folder / "empty"))
    project.run("generate", "--check")


def test_an_edit_fills_the_templates_of_its_own_module_only(built, monkeypatch):
    filled, render = [], Templates.render
    monkeypatch.setattr(
        Templates,
        "render",
        lambda *args, **context: filled.append(args[1]) or render(*args, **context),
    )
    built.write(EXTRA)
    built.run("generate")
    assert filled.count("_ops/module.py") == filled.count("_ops/_implement/module.pyi") == 1


def test_damaged_or_unwritable_cache_changes_nothing(built, monkeypatch):
    [cache] = Path(os.environ["OPWRIGHT_CACHE_DIR"]).iterdir()
    cache.write_bytes(cache.read_bytes().replace(b"def keep", b"def kept"))
    built.run("generate", "--check")
    monkeypatch.setenv("OPWRIGHT_CACHE_DIR", str(cache))
    built.run("generate", "--check")


def test_large_source_splits_so_that_a_new_op_touches_one_module(project):
    names = [f"{word}{a}{b}" for word in ("Map", "Set") for a in "ABCD" for b in "efghijklmn"]
    ops = "".join(op(name, X, Y) for name in names)
    project.define(ops)
    project.run("generate")
    before = project.files()
    assert project.package(ops + op("MapMore", X, Y)).raw_ops.SetDn.__name__ == "set_dn"
    changed = {name for name, content in project.files().items() if before.get(name) != content}
    assert changed == {
        "__init__.py",
        "raw_ops.py",
        "implement.pyi",
        "_ops/lib_map.py",
        "_ops/_implement/lib_map.pyi",
    }


def test_standard_library_is_up_to_date_and_does_not_depend_on_the_hash_seed(tmp_path):
    environment = {"PYTHONHASHSEED": "7", "OPWRIGHT_CACHE_DIR": tmp_path}
    opwright("generate", "--check", cwd=Path(__file__).parents[2], env=environment)
