"""Whatever is done to a definition, it gives diagnostics or a package whose every op loads."""

import ast
import random
import re
from pathlib import Path

import pytest
from google.protobuf import text_format

from opwright import _proto, abi
from opwright_codegen._cache import Cache
from opwright_codegen._checks.lint.advice import advice
from opwright_codegen._definitions.files import File, Sources
from opwright_codegen._definitions.library import load
from opwright_codegen._python.interface import Api, interfaces
from opwright_codegen._python.package import build_package
from opwright_codegen._settings import Settings
from opwright_codegen._targets.python.dialect import DIALECT

SEEDS = Path(__file__).parent / "fuzzing_seeds"
OPS, API = ((SEEDS / name).read_text("utf-8") for name in ("ops.pbtxt", "api.pbtxt"))
ROUNDS = 200

TOKEN = re.compile(r'"(?:[^"\\\n]|\\.)*"|[\w.-]+|\s+|.')
NOISE = [*"{}<>[]:,;'\"\\#\n\0-", "<<E\n", "\nE", "[a.b/c]", "[a.b]", "op {}", "/*", "\u2028"]
NUMBERS = ["-1", "0", "-0", "017", "0x7f", "101", "4294967296", "9" * 19, "9" * 5000, "1e99", "nan"]
STRINGS = ['""', '"_"', '"name"', '"None"', '"np"', '"a.b"', '"A>B"', r'"\n\377"', r'"\ud800"']
DTYPES = list(_proto.DataType.keys())
FIELDS = [field.name for field in _proto.TensorProto.DESCRIPTOR.fields]


def mutated(text, rng):
    """Most changes swap a token for one of its kind, so that they get past the parser."""
    tokens = TOKEN.findall(text)
    strings = [token for token in tokens if token.startswith('"')]
    kinds = {'"': strings + STRINGS * 5, r"-?\d": NUMBERS, "DT_": DTYPES, r"\w+_val$": FIELDS}
    kinds[""] = ["", *NOISE, *rng.sample(tokens, 9)]
    for pattern in rng.choices(list(kinds), k=rng.randint(1, 3)):
        if places := [i for i, token in enumerate(tokens) if re.match(pattern, token)]:
            tokens[rng.choice(places)] = rng.choice(kinds[pattern])
    return "".join(tokens).encode()


def damaged(text, rng):
    data = bytearray(text_format.Parse(text, _proto.OpList()).SerializeToString())
    for _ in range(rng.randint(1, 3)):
        data[rng.randrange(len(data))] ^= 1 << rng.randrange(8)
    return bytes(data)


CHANGES = {
    "OpList": lambda rng: ("ops.pbtxt", mutated(OPS, rng), API.encode()),
    "ApiDefs": lambda rng: ("ops.pbtxt", OPS.encode(), mutated(API, rng)),
    "binary": lambda rng: ("ops.pb", damaged(OPS, rng), API.encode()),
}


def check(name, ops, api):
    """Returns whether the definitions were refused."""
    files = File(Path(name), ops), File(Path("api.pbtxt"), api)
    library = load(Sources(files[:1], files[1:]), Cache())
    lines = {file.path.name: file.content.count(b"\n") + 1 for file in files}
    for diagnostic in (*library.diagnostics, *advice(library.ops)):
        assert diagnostic.location.line <= lines[diagnostic.location.file]
        assert len(diagnostic.message) < 1000
    for module in build_package(Api(interfaces(library.ops)), Settings(), DIALECT, 88).modules:
        for wrapper in module.wrappers:
            spec = ast.parse(wrapper.spec).body[0].value.args[0].value
            assert abi.Op(spec).spec.name == wrapper.interface.op.name
            for each in wrapper.functions.values():
                compile(f"{each.signature}\n {each.docstring}\n {wrapper.body}", name, "exec")
    return bool(library.diagnostics)


@pytest.mark.parametrize("kind", CHANGES)
def test_changed_definitions_are_refused_or_work(kind, noting):
    outcomes = set()
    for seed in range(ROUNDS):
        with noting(f"seed {seed}"):
            outcomes.add(check(*CHANGES[kind](random.Random(seed))))
    assert outcomes == {True, False}
