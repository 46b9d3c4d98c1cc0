"""Random mixes of macros, conditions and headers give the ops that g++ does, or are refused."""

import itertools
import os
import random

import pytest

from codegen import gxx

pytest.importorskip("clang")
pytestmark = gxx.needs_gxx

SWITCHES = ("AA", "BB", "CC")
SEEDS = range(int(os.environ.get("OPWRIGHT_CPP_SEEDS", 40)))
START = """
#define TYPE "float"
#define MORE
#define DERIVED 0
#define MAKE(name) REGISTER_OP(#name);
#define EACH(m, name) m(name##A) m(name##B)
#define KEEP(x) x
#define DROP(x)
#define MAYBE KEEP
#define WHEN_0(x)
#define WHEN_1(x) x
#define JOIN_(a, b) a##b
#define JOIN(a, b) JOIN_(a, b)
"""
MEANINGS = {
    "TYPE": [' "float"', ' "int32"', ' "half"'],
    "MORE": ["", ' .Attr("more: int")', " .SetIsStateful()", " .SetShapeFn(0)"],
    "DERIVED": [" 0", " 1"],
    "MAKE": ["(name)", "(name) REGISTER_OP(#name) MORE;", '(name) REGISTER_OP(#name "2");'],
    "EACH": ["(m, name)", "(m, name) m(name)"],
    "MAYBE": [" KEEP", " DROP"],
}


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.numbers = itertools.count()
        self.files = {}
        self.files["ops.cc"] = START + self.statements(3)

    def condition(self, depth=2):
        name = self.random.choice([*SWITCHES, "DERIVED"])
        if depth and self.random.random() < 0.4:
            left, right = self.condition(depth - 1), self.condition(depth - 1)
            forms = f"{left} && {right}", f"({left} || {right})", f"!({left})"
            return self.random.choice(forms)
        forms = name, f"defined({name})", f"!defined {name}", f"{name} > 1", f"{name} + 1 == 2"
        return self.random.choice([*forms, "0", "1"])

    def branches(self, write):
        name = self.random.choice(SWITCHES)
        first = self.random.choice([f"if {self.condition()}"] * 2 + [f"ifdef {name}"])
        rest = self.random.choice([[], ["else"], [f"elif {self.condition()}", "else"]])
        return "".join(f"\n#{each}\n{write()}" for each in [first, *rest]) + "\n#endif\n"

    def include(self, text):
        name = f"h{next(self.numbers)}.h"
        guard = name.upper().replace(".", "_")
        guarded = f"#ifndef {guard}\n#define {guard}\n{text}\n#endif\n", f"#pragma once\n{text}\n"
        self.files[self.random.choice(["", "inc/"]) + name] = self.random.choice(guarded)
        line = f'\n#include "{name}"\n'
        return self.random.choice([line, self.branches(lambda: line) + line])

    def call(self, depth=2):
        number = next(self.numbers)
        forms = [
            lambda: f'.Input("x{number}: " TYPE)',
            lambda: f'.Attr("k{number}: int")',
            lambda: " MORE ",
            lambda: '.Attr("s: int = 1"' + self.branches(lambda: f'"{next(self.numbers)}"') + ")",
            lambda: ".SetShapeFn([] {" + self.branches(lambda: "(void)0;") + "})",
            lambda: self.branches(lambda: self.call(depth - 1)),
            lambda: self.include(self.call(depth - 1)),
        ]
        return self.random.choice(forms if depth else forms[:3])()

    def statement(self, depth):
        name = f"Op{next(self.numbers)}"
        macro = self.random.choice(list(MEANINGS))
        forms = [
            lambda: f"\n#undef {macro}\n#define {macro}{self.random.choice(MEANINGS[macro])}\n",
            lambda: f"\n#undef {macro}\n#define {macro}{self.random.choice(MEANINGS[macro])}\n",
            lambda: f"struct {name} {{}};",
            lambda: self.random.choice(
                [
                    f"MAKE({name})",
                    f"EACH(MAKE, {name})",
                    f"JOIN(MA, KE)({name})",
                    f'MAYBE(REGISTER_OP("{name}");)',
                    f"JOIN(WHEN_, DERIVED)(MAKE({name}))",
                    f'const char k{name}[] = "c: " TYPE; REGISTER_OP("{name}").Input(k{name});',
                ]
            ),
            lambda: f'REGISTER_OP("{name}"){self.call()}{self.call()};',
            lambda: self.branches(lambda: self.statement(depth - 1)),
            lambda: self.branches(lambda: self.statements(depth - 1)),
            lambda: self.include(self.statements(depth - 1)),
        ]
        return self.random.choice(forms if depth else forms[:4])() + "\n"

    def statements(self, depth):
        return "".join(self.statement(depth) for _ in range(self.random.randint(1, depth + 2)))


def test_what_is_read_is_what_gxx_registers_and_the_flags_asked_for_suffice(tmp_path):
    builds, given, expected = {}, {}, {}
    for seed in SEEDS:
        writer = Writer(seed)
        source = gxx.write_case(tmp_path / str(seed), writer.files)
        choose = writer.random.choice
        build = {it: choose([f"-U{it}", f"-D{it}=0", f"-D{it}=1", f"-D{it}=2"]) for it in SWITCHES}
        # A header in inc/ finds the others through the project's own folder.
        builds[source] = build | {"inc": "-Iinc", str(seed): "-I."}
        given[source] = {it for it in builds[source].values() if writer.random.random() < 0.3}
        expected[source] = gxx.compiled(source, builds[source].values())
    refusals = 0
    while given:
        for source, unit in gxx.read({it: sorted(given[it]) for it in given}).items():
            if not unit.diagnostics:
                assert gxx.lines(unit) == expected[source], (source, given[source])
                given.pop(source)
                continue
            wanted = {builds[source][name] for name in gxx.asked(unit)}
            assert wanted - given[source], (source, given[source], unit.diagnostics)
            given[source] |= wanted
            refusals += 1
    assert refusals > len(SEEDS) / 4
    assert sum(map(len, expected.values())) > len(SEEDS)
