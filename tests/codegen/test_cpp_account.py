"""Awkward sources beside g++: what is read without a word, what is asked, and what is refused."""

import pytest

from codegen import gxx

pytest.importorskip("clang")

A = 'REGISTER_OP("A")'
MAKE = "#define MAKE(T) REGISTER_OP(#T);\n"
QUOTE = "#define QUOTE_(x) #x\n#define QUOTE(x) QUOTE_(x)\n"
JOIN = "#define JOIN_(a, b) a##b\n#define JOIN(a, b) JOIN_(a, b)\n"


def branches(first, second="", test="ifdef FLAG"):
    return f"\n#{test}\n{first}\n#else\n{second}\n#endif\n"


PLAIN = {
    "a list of types": f"{MAKE}TF_CALL_float(MAKE) TF_CALL_double(MAKE)",
    "a standard header": branches(f"{A};", test="if __has_include(<optional>)"),
    "a header of TensorFlow's": f'#define H "{gxx.OP_H}"'
    + branches(f"{A};", "", "if __has_include(H)"),
    "a pragma in a shape function": A + ".SetShapeFn([] {\n#pragma GCC diagnostic push\n});",
    "a header in a shape function": {
        "ops.cc": A + '.SetShapeFn([] {\n#include "body.h"\n}).Attr("k: int");',
        "body.h": "return 0;",
    },
    "a choice of shape functions": A + branches(".SetShapeFn(1);", ".SetShapeFn(2);"),
    "a choice within one": A + ".SetShapeFn([] {" + branches("return 1;", "return 2;") + "});",
    "a macro for one": branches("#define F(x) .SetShapeFn(x)", "#define F(x)") + f"{A} F(0);",
    "a kernel after a macro": f"{MAKE}MAKE(A)" + branches("struct Gpu {};"),
    "a kernel within a macro": branches("#define GPU(T) struct T {};", "#define GPU(T)")
    + "#define BOTH(T) REGISTER_OP(#T); GPU(T)\nBOTH(A)",
    "a name used again": branches("#define MAKE(T) struct T;\nMAKE(B)\n#undef MAKE")
    + MAKE
    + "MAKE(A)",
    "the same in each branch": branches('#define N "A"', '#define N "A"') + "REGISTER_OP(N);",
    "a part that cannot decide": "#define ON 1" + branches(f"{A};", test="if ON || FLAG"),
    "a branch that is never reached": "#if 0" + branches('REGISTER_OP("B");') + f"#endif\n{A};",
    "a header that is included either way": {
        "ops.cc": branches('#include "a.h"') + '#include "a.h"\nREGISTER_OP(N);',
        "a.h": '#ifndef A_H\n#define A_H 1\n#define N "A"\n#endif',
    },
    "a list that is included twice": {
        "ops.cc": '#define X(T) struct T;\n#include "l.def"\n#undef X\n'
        '#define X(T) REGISTER_OP(#T);\n#define LATE 2\n#include "l.def"',
        "l.def": "X(A)\n#ifdef X\nX(B)\n#endif",
    },
    "a saved macro": '#define N "A"\n#pragma push_macro("N")\n#undef N'
    + branches('#define N "B"')
    + '#pragma pop_macro("N")\nREGISTER_OP(N);',
    "a dropped op": f'#define DROP(x)\nDROP(REGISTER_OP("B");) {A};',
    "a name in capitals": f"{MAKE}#define VIA(T) MAKE(T)\nVIA(LSTM)",
    "a node that is built": "struct NodeBuilder { void Input(int) {} };\n"
    f"void Build() {{ NodeBuilder().Input(1); }} {A};",
    "a pointer that a kernel reads": 'static const char* n = "A";\nREGISTER_OP(n);'
    + branches("REGISTER_KERNEL_BUILDER(Name(n), K);"),
    "the project's own header under tensorflow": {
        "ops.cc": '#include "tensorflow/core/framework/acme.h"',
        "tensorflow/core/framework/acme.h": f"{A};",
    },
    "guards of other forms": {
        "ops.cc": '#include "a.h"\n#include "b.h"\n#include "a.h"',
        "a.h": f"#if !defined(A_H)\n{A};\n#define A_H\n#endif",
        "b.h": '#ifndef ONCE\n#define ONCE 1\nREGISTER_OP("B");\n#endif',
    },
    "a directive within a string": f'auto* s = R"(\n#if FLAG\n)"; /*\n#if FLAG\n*/ {A};',
    "the platform": branches(f"{A};", test="if defined(__linux__) && __cplusplus >= 201703L"),
    "a spliced name": 'REGISTER_\\\nOP("A");\n#if\\\ndef FLAG\nint a;\n#endif',
}

# Each depends on FLAG, and on nothing else.
DECIDED = {
    "an op": branches(f"{A};"),
    "an op that is there without it": branches("", f"{A};"),
    "a later branch": f"#if 0\n#elif FLAG\n{A};\n#endif",
    "a default": f"#ifndef FLAG\n#define FLAG 0\n#endif\n{branches(f'{A};', test='if FLAG')}",
    "a default in a header of its own": {
        "ops.cc": '#include "a.h"' + branches(f"{A};", test="if FLAG == 2"),
        "a.h": "#ifndef FLAG\n#define FLAG 2\n#endif",
    },
    "a flag from a distant header": {
        "ops.cc": '#include "a.h"' + branches(f"{A};", test="if ON"),
        "a.h": '#include "b.h"',
        "b.h": branches("#define ON 1", "#define ON 0"),
    },
    "a macro that is taken back": "#define ON"
    + branches("#undef ON")
    + branches(f"{A};", "", "ifdef ON"),
    "the end of a block": A + branches('.Attr("k: int");', ";"),
    "a later end of a block": "#define F .SetIsStateful()\n" + A + branches(";", "F;"),
    "a constant": branches('const char k[] = "A";', 'const char k[] = "B";') + "REGISTER_OP(k);",
    "the end of a constant": 'const char k[] = "A"' + branches('"B"') + "; REGISTER_OP(k);",
    "a number": "enum { " + branches("kOff,") + 'kN }; REGISTER_OP(kN ? "A" : "B");',
    "a number from a header": {
        "ops.cc": 'enum { kOn,\n#include "a.h"\nkN }; REGISTER_OP(kN == 1 ? "A" : "B");',
        "a.h": branches("kOff,"),
    },
    "a string that only seems raw": '#define DIR "a"\nauto* s = DIR"(";' + branches(f"{A};"),
    "a special case of a template": "template <int> const bool k = true;"
    + branches("template <> const bool k<2> = false;")
    + 'REGISTER_OP(k<2> ? "A" : "B");',
    "a constant that a macro declares": '#define NAME(n) namespace q { const char n[] = "B"; }\n'
    + 'const char k[] = "A";'
    + branches("NAME(k)")
    + "namespace q { REGISTER_OP(k); }",
    "a truth": "const bool k =" + branches("true", "false") + '; REGISTER_OP(k ? "A" : "B");',
    "a function": "const char* N() {"
    + branches('return "A";', 'return "B";')
    + "} REGISTER_OP(N());",
    "an overload": 'const char* N(long) { return "A"; }'
    + branches('const char* N(int) { return "B"; }')
    + "REGISTER_OP(N(1));",
    "a nearer constant": 'const char k[] = "A"; namespace n {'
    + branches('const char k[] = "B";')
    + "REGISTER_OP(k); }",
    "a namespace": 'namespace a { const char k[] = "A"; } namespace b { const char k[] = "B"; }'
    + branches("using namespace a;", "using namespace b;")
    + "REGISTER_OP(k);",
    "a name that is brought in": 'namespace a { auto* const k = "A"; }'
    'namespace b { auto* const k = "B"; }'
    + branches("using a::k;", "using b::k;")
    + "REGISTER_OP(k);",
    "an alias": 'struct S { static constexpr auto k = "A"; };'
    'struct T { static constexpr auto k = "B"; };'
    + branches("typedef S U;", "typedef T U;")
    + "REGISTER_OP(U::k);",
    "a wrapper": branches("#define W(x) x", "#define W(x)") + f"W(struct S {{}}; {A};)",
    "a list": MAKE + branches("#define L(m) m(A) m(B)", "#define L(m) m(A)") + "L(MAKE)",
    "an entry of a list": {
        "ops.cc": f'{MAKE}#include "l.h"',
        "l.h": "MAKE(A)" + branches("MAKE(B)"),
    },
    "an argument": "#define OP(n, s) REGISTER_OP(n).Attr(s);\nOP("
    + branches('"A", "k: int"', '"A", "j: int"')
    + ")",
    "a pasted macro": MAKE + JOIN + branches("JOIN(MA, KE)(A)"),
    "a pasted choice": JOIN
    + "#define DO_0(n)\n#define DO_1(n) REGISTER_OP(n);"
    + branches("#define K 1", "#define K 0")
    + 'JOIN(DO_, K)("A")',
    "a pasted condition": "#define ON(x) FL##x" + branches(f"{A};", test="if ON(AG)"),
    "a quoted value": f'{QUOTE}REGISTER_OP("A" QUOTE(FLAG));',
    "a choice of headers": {
        "ops.cc": branches('#define H "a.h"', '#define H "b.h"') + "#include H",
        "a.h": f"{A};",
        "b.h": "",
    },
    "calls in a header": {
        "ops.cc": A + branches('#include "a.h"') + ";",
        "a.h": ".SetIsStateful()",
    },
    "a block that is switched off": branches("#undef REGISTER_OP\n#define REGISTER_OP(n)")
    + f"{A};",
}

# Each needs the folder `inc`.
FORGOTTEN = {
    "an op": ("", f"{A};"),
    "a flag": (branches(f"{A};", test="ifdef ON"), "#define ON"),
    "a default": ('#ifndef N\n#define N "B"\n#endif\nREGISTER_OP(N);', '#define N "A"'),
    "a macro without calls": ("MAKE(A)", MAKE),
    "a list": (f"{MAKE}L(MAKE)", "#define L(m) m(A)"),
    "a constant": ("REGISTER_OP(k);", 'const char k[] = "A";'),
    "a nearer constant": (
        'const char k[] = "B"; namespace n { REGISTER_OP(k); }',
        'namespace n { const char k[] = "A"; }',
    ),
}

NUMBER = 'REGISTER_OP("A").Attr("k: int = " + std::to_string(k));'
REFUSED = {
    "calls after an unknown macro": 'ACME_OP(A).Input("x: float");',
    "a constant after one": 'const char k[] = "x: float"; AcmeOp(A).Input(k);',
    "a flag after one": "ACME_OP(A).SetIsStateful();",
    "a macro after one": '#define CALLS .Input("x: float")\nACME_OP(A) CALLS;',
    "one within a macro": f'#define TWO {A}; ACME_OP(B).Input("x: float");\nTWO',
    "an unknown list": f"{MAKE}EACH_TYPE(MAKE)",
    "one within a known list": f"{MAKE}#define L(m) m(A) EACH_TYPE(m)\nL(MAKE)",
    "one that is handed the macro itself": "EACH_NAME(REGISTER_OP);",
    "one around a block": f"IF_GPU({A});",
    "one around a statement": f"IF_GPU(int i; {A};)",
    "a string as a truth": "auto F(const char* s) { return std::to_string(bool(s)); }"
    ' REGISTER_OP("A" + F("B"));',
    "a header above a folder": {"ops.cc": '#include "../sub/a.h"', "inc/sub/a.h": f"{A};"},
    "an unknown piece within a macro": f'#define OP {A}.Attr("k: int" MORE).Attr("j: int");\nOP',
    "an unknown call within a macro": f'#define OP {A}.Attr("k: int") MORE;\nOP',
    "a number that is cast": "auto F(int n) { return std::to_string(static_cast<uint8_t>(n)); }"
    ' REGISTER_OP("A" + F(300));',
    "a member of an object": f"struct P {{ int n; }}; constexpr P p{{1}};"
    f" const int k = p.n; {NUMBER}",
    "a name that is handed on and quoted": MAKE + "#define VIA(T) MAKE(T)\nVIA(ACME_PREFIX)",
    "a source that may include itself": branches('#include "ops.cc"\n#include "ops.cc"'),
    "a builder": 'void F() { tensorflow::OpDefBuilder b("A"); }',
    "the registry": "bool b = (OpRegistry::Global()->Register(Make), true);",
    "the wrapper": 'static auto op = register_op::OpDefBuilderWrapper("A");',
    "a macro of that name": f"#undef REGISTER_OP\n#define REGISTER_OP(n) static Op op(n)\n{A};",
    "a list that is generated": '#include "ops.inc"',
    "calls that are generated": f'{A}\n#include "calls.h"\n;',
    "a header of the system's": branches(f"{A};", test="if __has_include(<mpi.h>)"),
    "the compiler's version": branches(f"{A};", test="if __GNUC__ >= 7"),
    "the date": f'{A}.Doc("Built on " __DATE__);',
    "an unknown number": f"enum {{ k = CHAR_BIT }}; {NUMBER}",
    "one before it": f"enum {{ j = CHAR_BIT, k }}; {NUMBER}",
    "one of an unknown type": f"const uint8 j = 3; enum {{ k = j }}; {NUMBER}",
    "an unknown alias": f"using Byte = uint8; const Byte k = 300; {NUMBER}",
    "a lost statement": "constexpr int F() { int n = 1; n = std::max(n, 8); return n; }"
    f" const int k = F(); {NUMBER}",
    "a size": f"const int k = sizeof(std::string); {NUMBER}",
    "a fraction": f"const double k = 1.5; {NUMBER}",
    "a narrowed number": "auto F(bool on) { return std::to_string(on); }"
    " auto G(int n) { return F(n); }"
    ' REGISTER_OP("A" + G(4));',
    "an overload with an unknown type": 'auto F(long) { return "A"; }\n'
    'auto F(Index) { return "B"; }\nREGISTER_OP(F(1));',
    "a name from an unknown namespace": 'const char k[] = "A";\n'
    "namespace n {\nusing acme::k;\nREGISTER_OP(k); }",
    "a pointer that is set": 'const char* n{"A"}; int i = (n = "B", 0); REGISTER_OP(n);',
    "a pointer that is handed over": 'const char* n = "A"; bool b = Set(n); REGISTER_OP(n);',
    "a pointer that a macro sets": '#define SET(p) bool b = (p = "B");\nconst char* n = "A";'
    " SET(n) REGISTER_OP(n);",
}


def sources(folder, cases):
    return {name: gxx.write_case(folder / name, files) for name, files in cases.items()}


def assert_read_as_compiled(cases, *flags):
    units = gxx.read(dict.fromkeys(cases.values(), flags))
    found = {name: units[it].diagnostics or gxx.lines(units[it]) for name, it in cases.items()}
    assert found == {name: gxx.compiled(source, flags) for name, source in cases.items()}
    return found


def assert_asks_for(cases, wanted):
    units = gxx.read(dict.fromkeys(cases.values(), ()))
    found = {name: gxx.asked(units[source]) for name, source in cases.items()}
    assert found == {name: {wanted} for name in cases}


@gxx.needs_gxx
def test_what_no_flag_can_change_is_read_without_a_word(tmp_path):
    assert all(assert_read_as_compiled(sources(tmp_path, PLAIN)).values())


@gxx.needs_gxx
def test_a_macro_that_decides_an_op_is_asked_for_and_then_suffices(tmp_path):
    cases = sources(tmp_path, DECIDED)
    assert_asks_for(cases, "FLAG")
    defined, undefined = (assert_read_as_compiled(cases, it) for it in ("-DFLAG=1", "-UFLAG"))
    assert [name for name in cases if defined[name] == undefined[name]] == []


@gxx.needs_gxx
def test_a_forgotten_folder_is_named_and_then_suffices(tmp_path):
    files = {
        name: {"ops.cc": f"#include <acme/a.h>\n{source}", "inc/acme/a.h": header}
        for name, (source, header) in FORGOTTEN.items()
    }
    cases = sources(tmp_path, files)
    assert_asks_for(cases, "inc")
    assert assert_read_as_compiled(cases, "-Iinc") == {name: ["A"] for name in cases}


def test_what_could_be_another_op_than_it_seems_is_refused(tmp_path):
    cases = sources(tmp_path, REFUSED)
    units = gxx.read(dict.fromkeys(cases.values(), ()))
    codes = {name: {each.code for each in units[it].diagnostics} for name, it in cases.items()}
    assert [name for name, found in codes.items() if not found or "syntax" in found] == []
