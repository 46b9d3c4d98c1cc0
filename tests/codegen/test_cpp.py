"""C++ as a source: blocks, constants, macros, headers, and what cannot be read."""

import importlib
import importlib.util
import inspect
from pathlib import Path

import pytest
from google.protobuf import text_format

from codegen.definitions import api, endpoint, op
from opwright import _proto
from opwright_codegen.__main__ import main
from opwright_codegen._definitions.cpp import units

pytest.importorskip("clang")

NO_DOCS = "--ignore=missing-summary", "--ignore=missing-description"


def extracted(project, files, *flags):
    project.write(files if isinstance(files, dict) else {"a.cc": files})
    project.run("extract", "*.cc", *flags, "--out=out.pbtxt")
    ops = text_format.Parse(Path("out.pbtxt").read_bytes(), _proto.OpList()).op
    return {each.name: each for each in ops}


def findings(project, files, *flags):
    project.write(files if isinstance(files, dict) else {"a.cc": files})
    found = project.findings("lint", "--ops=*.cc", *NO_DOCS, *flags)
    return [(each["code"], each["op"], each["line"]) for each in found]


def configure(project, more=""):
    config = f'[tool.opwright]\nops = "cc/*.cc"\nout = "{project.name}"\n{more}'
    project.write({"pyproject.toml": config})


def test_a_package_comes_from_cpp_and_api_defs(project):
    source = """
        #include "tensorflow/core/framework/op.h"
        using namespace tensorflow;
        class Kernel : public OpKernel { void Compute(OpKernelContext* c) override {} };
        TF_CALL_half(REGISTER_CPU)
        REGISTER_OP("Acme>Pool").Input("image: T").Output("pooled: T").Attr("T: {half, float}")
            .Attr(GetPaddingAttrString()).Attr(GetConvnetDataFormatAttrString())
            .SetShapeFn([](InferenceContext* c) { Unknown<1, 2> x; return OkStatus(); });
        REGISTER_KERNEL_BUILDER(Name("Acme>Pool").Device(DEVICE_CPU), Kernel);
    """
    project.write({"cc/pool.cc": source, "api.pbtxt": api("Acme>Pool", endpoint("nn.pool"))})
    configure(project, 'api-defs = "api.pbtxt"')
    assert project.run("generate").stderr.count("\n") == 1
    parameters = inspect.signature(importlib.import_module(project.name).nn.pool).parameters
    assert list(parameters) == ["image", "padding", "data_format", "name"]
    assert parameters["data_format"].default == "NHWC"


def test_every_way_to_spell_a_constant_string(project):
    spellings = [
        '"k: " /* one */ "int" R"( = 7)"',
        "TYPED(k, int)",
        "kArray",
        "{kArray}",
        "pointer",
        "Specs::kMember",
        "std::string(kView)",
        "kString.c_str()",
        'std::string("k: int = ") + std::to_string(kThree + 4)',
        'absl::StrCat("k: int", " = ", 7)',
        'Spec("int", 7)',
        'kThree > 2 ? kArray : "other"',
        '"k: int = 7\\0 and what follows a NUL"',
    ]
    source = """
        #define TYPED(name, type) #name ": " #type " = 7"
        constexpr char kArray[] = "k: int = 7";
        static const char* pointer{kArray};
        struct Specs { static constexpr const char* kMember = kArray; };
        constexpr absl::string_view kView = kArray;
        const std::string kString{"k: int = 7"};
        enum { kThree = 3 };
        std::string Spec(const std::string& type, int value) {
          return tensorflow::strings::StrCat("k: ", type, " = ", value);
        }
    """
    source += "".join(f'REGISTER_OP("A{i}").Attr({it});\n' for i, it in enumerate(spellings))
    attrs = [each.attr[0] for each in extracted(project, source).values()]
    assert [(it.name, it.default_value.i) for it in attrs] == [("k", 7)] * len(spellings)


def test_tensorflows_macros_need_no_headers(project):
    source = """
        REGISTER_RESOURCE_HANDLE_OP(Table);
        template <tflite::shim::Runtime Rt, typename T>
        class Impl : public tflite::shim::OpKernelShim<Impl, Rt, T> {
         public:
          static const char kFlag[];
          static constexpr char kDoc[] = "Trims.";
          static const char* OpName() { return "Trim"; }
          static std::vector<std::string> Inputs() { return {"a: string", "b: int32"}; }
          static std::vector<std::string> Outputs() { return {}; }
          static std::vector<std::string> Attrs() { return {absl::StrCat(kFlag, ": bool")}; }
          Missing field;
        };
        template <tflite::shim::Runtime Rt, typename T> const char Impl<Rt, T>::kFlag[] = "hard";
        template <typename T> class Kernel : public tflite::shim::TfOpKernel<Impl, T> {};
        using Instance = Kernel<int32_t>;
        REGISTER_TF_OP_SHIM(Instance);
    """
    ops = extracted(project, source)
    handle, trim = ops["TableHandleOp"], ops["Trim"]
    assert handle.is_stateful
    assert [attr.name for attr in handle.attr] == ["container", "shared_name"]
    assert [part.name for part in (*trim.input_arg, *trim.attr)] == ["a", "b", "hard"]
    assert trim.summary == "Trims."


def test_tensorflows_own_headers_do_no_harm(project):
    files = {
        "tf/tensorflow/core/framework/op.h": "#define REGISTER_OP(name) Builder(name)",
        "tf/tensorflow/core/public/version.h": "#define TF_MAJOR_VERSION 2\n#error No <limits.h>",
        "a.cc": """
            #include "tensorflow/core/framework/op.h"
            #include "tensorflow/core/public/version.h"
            #if TF_MAJOR_VERSION == 2
            REGISTER_OP("A");
            #endif
        """,
    }
    assert list(extracted(project, files, "-Itf")) == ["A"]


UNREADABLE = {
    "in a function": 'void Define() { REGISTER_OP("A"); }',
    "a call": 'const char* Spec(); REGISTER_OP("A").Attr(Spec());',
    "two returns": 'auto F() { if (Is()) return "a"; return "b"; } REGISTER_OP("A").Attr(F());',
    "a lost statement": 'const char* F() { X::Y<int> z; return "b"; } REGISTER_OP("A").Attr(F());',
    "a variable": 'std::string spec = "k: int"; REGISTER_OP("A").Attr(spec);',
    "reassigned": 'const char* s = "k: int"; auto t = s = "j: int"; REGISTER_OP("A").Attr(s);',
    "elsewhere": 'extern const char kSpec[]; REGISTER_OP("A").Attr(kSpec);',
    "a part": 'REGISTER_OP("A").Attr(std::string("k: int = 12", 10));',
    "pointer arithmetic": 'REGISTER_OP("A").Attr("kk: int" + 1);',
    "a struct": 'struct S { const char* text; }; REGISTER_OP("A").Attr(S{"k: int"});',
    "recursion": 'const char* F() { return F(); } REGISTER_OP("A").Attr(F());',
    "a macro in a string": 'REGISTER_OP("A").Attr("T: " TYPES);',
    "a macro in a constant": 'const char k[] = "k: int" MORE; REGISTER_OP("A").Attr(k);',
    "a macro in the chain": 'REGISTER_OP("A").Attr("k: int") MORE_ATTRS .Attr("j: int");',
    "an unknown method": 'REGISTER_OP("A").Atr("k: int");',
    "a shim without its header": "REGISTER_TF_OP_SHIM(Kernel);",
    "the C API": 'void Define() { auto* builder = TF_NewOpDefinitionBuilder("A"); }',
}


def test_no_block_is_dropped_or_guessed_in_silence(project):
    names = {f"{name}.cc": f"\n{source}" for name, source in UNREADABLE.items()}
    project.write(names)
    found = project.findings("lint", "--ops=*.cc", *NO_DOCS)
    assert sorted((it["file"], it["line"], it["code"]) for it in found) == sorted(
        (name, 2, "unreadable-op") for name in names
    )
    project.run("extract", "a call.cc", "--out=out.pbtxt", status=1)
    assert not Path("out.pbtxt").exists()


def test_an_unreadable_op_can_be_excluded_only_by_its_name(project):
    project.write({"cc/a.cc": 'REGISTER_OP("A"); REGISTER_OP("B").Attr(Spec());'})
    configure(project, 'include = "A"')
    project.run("generate")
    project.write({"cc/a.cc": 'REGISTER_OP("A"); REGISTER_OP(Name());'})
    assert "unreadable-op" in project.run("generate", status=1).stderr


def test_each_mistake_is_at_the_line_of_its_call(project):
    source = """REGISTER_OP("A")
        .Attr("k: int")
        .Attr("j: itn");
    REGISTER_OP("B")
        .Input("x: float")
        .Attr("k: int >= 2 = 1");
    REGISTER_OP("C").Input("x: float");
    REGISTER_OP("C")
        .Deprecated(1, "");
    """
    assert findings(project, source) == [
        ("spec", "A", 3),
        ("default-value", "B", 6),
        ("duplicate-op", "C", 8),
    ]


def test_what_would_stop_a_compiler_is_an_error(project):
    sources = {
        "error.cc": "#error Define ACME",
        "open_if.cc": "#if 1",
        "open_comment.cc": "/* REGISTER_OP",
        "open_call.cc": "#define F(x)\nF(",
        "conflict.cc": "<<<<<<< ours\nint a;\n=======\nint b;\n>>>>>>> theirs\n",
        "deep.cc": f"int a = {'(' * 300}1{')' * 300};",
        "wide.cc": 'REGISTER_OP("A");'.encode("utf-16"),
    }
    project.write(sources)
    found = project.findings("lint", "--ops=*.cc")
    assert {it["file"] for it in found if it["code"] == "syntax"} == sources.keys()


@pytest.mark.parametrize("encoding", ["utf-16", "utf-32"])
def test_a_header_in_a_wide_encoding_is_not_passed_over(project, encoding):
    project.write({"a.cc": '#include "outer.h"\nREGISTER_OP("A");', "outer.h": '#include "b.h"'})
    project.write({"b.h": 'REGISTER_OP("B");'.encode(encoding)})
    found = project.findings("lint", "--ops=a.cc")
    assert {it["file"] for it in found if it["code"] == "syntax"} == {"b.h"}


def test_a_condition_on_an_undefined_macro_is_reported_if_it_bears_on_an_op(project):
    source = """#define MAKE(name) REGISTER_OP(name)
    #if WITH_GPU
    REGISTER_OP("Hidden");
    #endif
    #ifndef LEGACY
    #define PREFIX "Acme>"
    #else
    #define PREFIX ""
    #endif
    #if AT_LEAST(2, 10)
    MAKE("ThroughMacro");
    #endif
    REGISTER_OP(PREFIX "Shown")
    #if defined(WITH_CACHE)
        .Attr("cache: bool")
    #endif
        ;
    #ifdef WITH_MORE
    #include "more.h"
    #endif
    #if GOOGLE_CUDA
    // REGISTER_OP("InComment");
    REGISTER_KERNEL_BUILDER(Name("Shown"), Kernel);
    #endif
    #if 0
    REGISTER_OP("OnPurpose");
    #endif
    """
    files = {"a.cc": source, "more.h": 'REGISTER_OP("More");'}
    places = [("Hidden", 2), (None, 5), (None, 10), (None, 14), ("More", 18)]
    assert findings(project, files) == [("undefined-macro", *place) for place in places]
    flags = "WITH_GPU=0", "LEGACY", "AT_LEAST(a, b)=1", "WITH_CACHE", "WITH_MORE"
    assert findings(project, files, *(f"-D{flag}" for flag in flags)) == []


def test_only_a_missing_header_that_could_matter_is_reported(project):
    names = "<vector>", "<mpi.h>", '"absl/x.h"', '"acme/math.h"', '"acme/ops.h"', "MORE"
    files = {
        "a.cc": "".join(f"#include {name}\n" for name in names),
        "include/acme/math.h": "#define PI 3",
        "include/acme/ops.h": 'REGISTER_OP("A");',
    }
    assert findings(project, files) == [("missing-header", "A", 5), ("undefined-macro", None, 6)]
    assert "give -I include " in project.run("lint", "--ops=a.cc", status=1).stdout


def test_an_op_in_a_header_counts_once(project):
    files = {f"cc/{name}/a.cc": '#include "../ops.h"' for name in "ab"}
    project.write(files | {"cc/ops.h": '\nREGISTER_OP("A");'})
    [found] = project.findings("lint", "--ops=cc/**/*.cc")
    assert (found["code"], found["file"], found["line"]) == ("missing-summary", "cc/ops.h", 2)


def test_check_sees_every_change_to_headers_and_a_clean_run_parses_nothing(project, monkeypatch):
    source = """#include "names.h"
        #define EXTRA "extra.h"
        #if __has_include(EXTRA)
        REGISTER_OP("Extra");
        #endif
        REGISTER_OP(NAME);"""
    project.write({"cc/a.cc": source, "include/names.h": '#define NAME "A"'})
    configure(project, 'include-dirs = "include"\nundefines = "<extra.h>"')
    project.run("generate")
    for change in [
        {"include/names.h": '#define NAME "B"'},
        {"cc/names.h": '#define NAME "C"'},
        {"include/extra.h": ""},
    ]:
        project.write(change)
        project.run("generate", "--check", status=1)
        project.run("generate")
    monkeypatch.delattr(units, "_parse")
    project.run("generate", "--check")


def test_flags_add_to_the_config_and_win(project):
    project.write({"cc/a.cc": "REGISTER_OP(FIRST SECOND);"})
    configure(project, """defines = ['FIRST="A"', 'SECOND="a"']""")
    assert {it["op"] for it in project.findings("lint", '-DSECOND="b"')} == {"Ab"}
    assert "NAME=VALUE" in project.run("lint", "-D", "-Xclang", status=2).stderr
    assert "no such folder" in project.run("lint", "-Iinclued", status=2).stderr


def test_every_verb_that_takes_ops_takes_the_compilers_flags():
    flags = [{flag for it in verb.params for flag in it.opts} for verb in main.commands.values()]
    assert {"-D" in each and "-I" in each for each in flags if "--ops" in each} == {True}


def test_line_ends_and_encodings_change_nothing(project):
    source = '// Größe\nREGISTER_OP("A")\n  .Doc(R"(\nTurns by θ.\n\nTwo\nlines.\n)");\n'
    variants = {
        "a.cc": source.encode(),
        "b.cc": source.replace('"A"', '"B"').replace("\n", "\r\n").encode("utf-8-sig"),
        "c.cc": source.replace('"A"', '"E"').replace("\n", "\r").encode(),
        "größe.cc": source.replace('"A"', '"C"').encode().replace("öß".encode(), b"\xf6\xdf"),
    }
    docs = [(op.summary, op.description) for op in extracted(project, variants).values()]
    assert docs == [("Turns by θ.", "Two\nlines.")] * 4
    latin = 'REGISTER_OP("D").Doc("Größe");'.encode("latin-1")
    assert findings(project, {"d.cc": latin}) == [("spec", "D", 1)]


def test_extract_checks_and_refuses_twins(project):
    extracted(project, 'REGISTER_OP("A");')
    project.write({"out.pbtxt": Path("out.pbtxt").read_bytes().replace(b"\n", b"\r\n")})
    project.run("extract", "a.cc", "--out=out.pbtxt", "--check")
    project.write({"b.cc": 'REGISTER_OP("B");', "twin.cpp": 'REGISTER_OP("A");', "none.cxx": ""})
    assert '"B"' in project.run("extract", "*.cc", "--out=out.pbtxt", "--check", status=1).stdout
    assert "twin.cpp:1" in project.run("extract", "a.cc", "twin.cpp", "--out=o", status=1).stderr
    assert "no op is defined" in project.run("extract", "none.cxx", "--out=o", status=2).stderr
    assert b'"B"' not in Path("out.pbtxt").read_bytes()


def hide_module(monkeypatch, hidden):
    find = importlib.util.find_spec
    monkeypatch.setattr(importlib.util, "find_spec", lambda it: None if it == hidden else find(it))


def test_extract_names_the_ops_that_a_saved_model_does_not_define(project, monkeypatch):
    hide_module(monkeypatch, "tensorflow")
    nodes = "".join(f'node {{ name: "{name}" op: "{name}" }}' for name in ("Own", "Custom", "Lost"))
    defined = f"meta_info_def {{ stripped_op_list {{ {op('Own')} }} }}"
    model = f"meta_graphs {{ {defined} graph_def {{ {nodes} }} }}"
    project.write({"model/saved_model.pbtxt": model, "a.cc": 'REGISTER_OP("Custom");'})
    done = project.run("extract", "model", "a.cc", "--out=out.pbtxt")
    assert "does not define: Lost;" in done.stderr
    assert "Wrote 2 ops" in done.stdout


def test_without_libclang_the_extra_is_named(project, monkeypatch):
    hide_module(monkeypatch, "clang")
    project.write({"a.cc": ""})
    assert "opwright[cpp]" in project.run("lint", "--ops=a.cc", status=2).stderr


@pytest.mark.parametrize("kind", ["endless", "deep"])
def test_a_source_that_overwhelms_libclang_is_named(project, monkeypatch, kind):
    monkeypatch.setattr(units, "MAX_SECONDS", 1)
    doubling = "".join(f"#define M{i + 1} M{i} M{i}\n" for i in range(60))
    sources = {"endless": f"#define M0\n{doubling}M60", "deep": f"int a = {'!' * 100_000}1;"}
    project.write({"a.cc": "", "b.cc": sources[kind]})
    assert project.run("lint", "--ops=*.cc", status=2).stderr.startswith("opwright: error: b.cc: ")
