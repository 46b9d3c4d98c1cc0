"""Compares what opwright reads from C++ with what a program compiled by g++ registers."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from opwright_codegen._cache import Cache
from opwright_codegen._definitions.cpp.unit import Command, Flags
from opwright_codegen._definitions.cpp.units import read_units
from opwright_codegen._definitions.files import File

needs_gxx = pytest.mark.skipif(not shutil.which("g++"), reason="g++ is not installed")

# It includes no standard header, as parsing <string> would take most of the time.
_OP_H = r"""#pragma once
extern "C" int printf(const char*, ...);
struct Printer {
  Printer(const char* name) { printf("\n%s", name); }
  Printer& Say(const char* call, const char* text) { printf("|%s %s", call, text); return *this; }
  Printer& Input(const char* text) { return Say("Input", text); }
  Printer& Output(const char* text) { return Say("Output", text); }
  Printer& Attr(const char* text) { return Say("Attr", text); }
  Printer& SetIsStateful() { return Say("SetIsStateful", ""); }
  template <class Function> Printer& SetShapeFn(Function) { return *this; }
};
#define PRINTER_OF(number) printer_##number
#define PRINTER(number) PRINTER_OF(number)
#define REGISTER_OP(name) static Printer PRINTER(__COUNTER__) = Printer(name)
#define REGISTER_KERNEL_BUILDER(...)
#define TF_CALL_float(m) m(float)
#define TF_CALL_double(m) m(double)
"""
OP_H = "tensorflow/core/framework/op.h"


def write_case(folder, files):
    """Makes a project of its own, whose `ops.cc` includes TensorFlow's header."""
    files = files if isinstance(files, dict) else {"ops.cc": files}
    files = files | {"ops.cc": f'#include "{OP_H}"\n{files["ops.cc"]}\n', "pyproject.toml": ""}
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")
    return folder / "ops.cc"


def compiled(source, flags):
    """Returns the ops that a program built from the source registers, each as a line."""
    mock = source.parent.parent / "mock"
    (mock / OP_H).parent.mkdir(parents=True, exist_ok=True)
    (mock / OP_H).write_text(_OP_H)
    (mock / "main.h").write_text("int main() {}")
    program = mock / "program"
    command = ["g++", "-std=c++17", "-w", "-pipe", "-xc++", "-I", mock, "-include", "main.h"]
    links = ["-nodefaultlibs", "-lc", "-fno-exceptions", "-o", program]
    subprocess.run([*command, *flags, source.name, *links], cwd=source.parent, check=True)
    return sorted(subprocess.check_output([program], text=True).splitlines()[1:])


def read(cases):
    """Returns the unit of each source, given with its flags. One process reads them all."""

    def command(source, flags):
        folders = tuple(source.parent / each[2:] for each in flags if each.startswith("-I"))
        return Command(tuple(each for each in flags if not each.startswith("-I")), folders)

    commands = {source: (command(source, flags),) for source, flags in cases.items()}
    files = [File(source, source.read_bytes()) for source in cases]
    units = read_units(files, Flags(commands=commands), Cache())
    return {file.path: unit for file, unit in units.items()}


def lines(unit):
    def line(block):
        calls = (call for call in block.calls if call.method not in ("SetShapeFn", "SetIgnored"))
        return "|".join([block.name.decode(), *(f"{it.method} {it.text.decode()}" for it in calls)])

    return sorted(map(line, unit.blocks))


def asked(unit):
    """Returns the macros and the last parts of the folders that the findings ask for."""
    messages = " ".join(each.message for each in unit.diagnostics)
    folders = re.findall(r"project, so give -I '?(.*?)'? \(or", messages)
    return {*re.findall(r"give -D (\w+)", messages), *(Path(each).name for each in folders)}
