"""What the user says about the build: -U, a compilation database, and sources to leave out."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from codegen.test_cpp import NO_DOCS, configure, extracted, findings
from opwright_codegen._cache import Cache
from opwright_codegen._definitions.cpp import units
from opwright_codegen._definitions.cpp.commands import Database
from opwright_codegen._definitions.cpp.unit import Command, Flags, are_unchanged
from opwright_codegen._definitions.files import File

pytest.importorskip("clang")

SWITCHED = '#if FAST\nREGISTER_OP("Fast");\n#else\nREGISTER_OP("Slow");\n#endif\n'
DATABASE = "--compile-commands=build/compile_commands.json"


def database(*commands, file="../a.cc"):
    entries = [
        {"directory": str(Path("build").absolute()), "file": file}
        | {"command" if isinstance(each, str) else "arguments": each}
        for each in commands
    ]
    return {"build/compile_commands.json": json.dumps(entries, indent=1, ensure_ascii=False)}


def command(project, words, more=None):
    project.write(database(words) | (more or {}))
    [found] = Database(Path("build")).commands(Path("a.cc"))
    return found


def commit():
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    for words in ["init", "-q"], ["add", "-A"], ["commit", "-qm", "Work"]:
        identity = "-c", "user.name=Test", "-c", "user.email=test@example.com"
        subprocess.run(["git", *identity, *words], check=True)


def test_a_flag_settles_a_macro_against_the_config(project):
    project.write({"cc/a.cc": SWITCHED})
    configure(project, 'defines = "FAST"')
    assert {it["op"] for it in project.findings("lint", "-UFAST")} == {"Slow"}
    configure(project, 'undefines = "FAST"')
    assert {it["op"] for it in project.findings("lint", "-DFAST")} == {"Fast"}
    assert "both defined and" in project.run("lint", "-DFAST", "-UFAST", status=2).stderr
    assert "with no value" in project.run("lint", "-UFAST=1", status=2).stderr


def test_nothing_is_written_while_a_macro_is_unsettled_unless_its_ops_are_excluded(project):
    project.write({"cc/a.cc": SWITCHED + 'REGISTER_OP("Kept");'})
    configure(project, 'ignore = "undefined-macro"')
    assert "-U FAST" in project.run("generate", status=1).stderr
    assert not project.out.exists()
    configure(project, 'exclude = ["Fast", "Slow"]')
    project.run("generate")


def test_a_pattern_leaves_out_files_and_folders_wherever_it_stands(project, monkeypatch):
    names = {"cc/a.cc": "A", "cc/a_old.cc": "B", "cc/tests/c.cc": "C"}
    project.write({file: f'REGISTER_OP("{name}");' for file, name in names.items()})
    patterns = ["!cc/*_old.cc", "cc/**/*.cc", "!cc/tests", "!gone/*"]
    assert "Wrote 1 op to" in project.run("extract", *patterns, "--out=o.pbtxt").stdout
    assert "no file is left" in project.run("lint", "--ops=cc/*.cc", "--ops=!cc", status=2).stderr
    project.write({"pyproject.toml": f"[tool.opwright]\nops = {patterns}"})
    commit()
    monkeypatch.chdir("cc")
    assert {it["op"] for it in project.findings("lint")} == {"A"}
    assert project.findings("breaking", "--against=HEAD") == []


def test_each_spelling_of_an_option_is_understood(project):
    words = (
        """c++ -DA -D B=2 '-DC="x y"' -UA -Wp,-DD,-UE -o -Dnot -isystem sys -Isys -I inc"""
        " -iquote q -Xclang -include -Xclang first.h -std=gnu++2a @more.rsp -c ../a.cc"
    )
    assert command(project, words, {"build/more.rsp": "-DF\n-I../größe"}) == Command(
        macros=("-DA", "-DB=2", '-DC="x y"', "-UA", "-DD", "-UE", "-DF"),
        include_dirs=(Path("build/inc"), Path("größe"), Path("build/sys")),
        quote_dirs=(Path("build/q"),),
        forced_includes=("first.h",),
        directory=Path("build"),
        standard="20",
        is_complete=True,
    )
    found = command(project, ["cl.exe", "/DA=1", "/I", "inc", "/std:c++20", "/c", "../a.cc"])
    assert (found.macros, found.standard) == (("-DA=1",), "20")


def test_a_database_settles_macros_however_it_was_saved(project):
    source = f'#include "θ.h"\n{SWITCHED}#if __cplusplus > 201703L\nREGISTER_OP(FORCED);\n#endif'
    words = ["c++", "-I../größe", "-std=c++20", "-include", "first.h", "-c", "../a.cc"]
    [(name, text)] = database(words).items()
    files = {
        "a.cc": source,
        "größe/θ.h": 'REGISTER_OP("M");',
        "build/first.h": '#define FORCED "F"',
    }
    files[name] = text.replace("\n", "\r\n").encode("utf-8-sig")
    assert list(extracted(project, files, DATABASE)) == ["F", "M", "Slow"]
    assert list(extracted(project, files, DATABASE, "-DFAST")) == ["F", "Fast", "M"]


def test_a_database_settles_only_what_it_can_know(project):
    sources = {
        "compiler.cc": SWITCHED.replace("FAST", "__AVX2__"),
        "standard.cc": "#include <climits>\n" + SWITCHED.replace("FAST", "INT_MAX"),
        "system.cc": "#include <mpi.h>\n" + SWITCHED.replace("FAST", "MPI_VERSION"),
    }
    entries = [{"directory": "..", "file": name, "command": "c++"} for name in sources]
    project.write(sources | {"build/compile_commands.json": json.dumps(entries)})
    project.write({"unlisted.cc": SWITCHED})
    found = project.findings("lint", "--ops=*.cc", *NO_DOCS, DATABASE)
    asked = {it["file"]: it["message"] for it in found if it["code"] == "undefined-macro"}
    assert asked.keys() == {*sources, "unlisted.cc"}
    assert asked["unlisted.cc"].endswith("has no entry for unlisted.cc")


def test_a_source_that_is_compiled_twice_must_give_the_same_ops(project):
    files = {"a.cc": SWITCHED} | database("c++ -DFAST", "c++ -DOTHER")
    assert findings(project, files, DATABASE) == [("unreadable-op", None, None)]
    assert list(extracted(project, files, DATABASE, "-DFAST")) == ["Fast"]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("[{]", "not valid JSON"),
        ("{}", "a list of entries"),
        ('[{"file": "a.cc", "directory": "."}]', "entry 1 needs"),
        ('[{"file": "../a.cc", "directory": ".", "arguments": [1]}]', "entry 1 needs"),
        ('[{"file": "../a.cc", "directory": ".", "command": "c++ @gone"}]', "no such file"),
        ("[]".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_faulty_database_is_explained(project, content, words):
    project.write({"a.cc": "", "build/compile_commands.json": content})
    assert words in project.run("lint", "--ops=a.cc", DATABASE, status=2).stderr


def test_a_change_to_the_database_or_a_new_header_in_the_project_is_noticed(project):
    project.write({"cc/a.cc": f'{SWITCHED}#include "acme/more.h"'})
    project.write(database("c++", file="../cc/a.cc"))
    configure(project, 'compile-commands = "build/compile_commands.json"\nundefines = "FAST"')
    project.run("generate")
    project.write({"include/acme/more.h": 'REGISTER_OP("More");'})
    assert "-I include" in project.run("generate", status=1).stderr
    project.write(database("c++ -I../include", file="../cc/a.cc"))
    project.run("generate")
    assert "More" in (project.out / "raw_ops.py").read_text("utf-8")


def test_a_header_that_is_saved_between_two_sources_leaves_no_stale_result(project, monkeypatch):
    project.write({"a.h": "// Old", "a.cc": '#include "a.h"', "b.cc": '#include "a.h"'})
    parse = units._parse

    def saving(jobs):
        first = parse(jobs[:1])
        project.write({"a.h": "// New"})
        return first + parse(jobs[1:])

    monkeypatch.setattr(units, "_parse", saving)
    files = [File(Path(name), Path(name).read_bytes()) for name in ("a.cc", "b.cc")]
    found = units.read_units(files, Flags(), Cache())
    assert [are_unchanged(unit.headers) for unit in found.values()] == [False, False]


def test_a_commit_is_read_with_its_own_headers_and_todays_database(project):
    files = {"cc/a.cc": '#include "a.h"\n' + SWITCHED, "inc/a.h": 'REGISTER_OP("A");'}
    project.write(files | {"cc/b.cc": '#include "b.h"', "inc/b.h": 'REGISTER_OP("B");'})
    project.write(database(["c++", f"-I{project.folder}/inc"], file="../cc/a.cc"))
    project.write({".gitignore": "build"})
    configure(project, 'compile-commands = "build/compile_commands.json"')
    commit()
    Path("cc/b.cc").unlink()
    project.write({"inc/a.h": ""})
    found = project.findings("breaking", "--against=HEAD")
    assert {it["op"] for it in found if it["code"] == "op-removed"} == {"A", "B"}


def test_a_commit_from_before_a_macro_was_settled_can_be_compared(project):
    project.write({"cc/a.cc": SWITCHED})
    configure(project)
    commit()
    configure(project, 'undefines = "FAST"')
    assert project.findings("breaking", "--against=HEAD") == []
