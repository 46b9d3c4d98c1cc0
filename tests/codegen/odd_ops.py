"""Makes random libraries whose names, texts and values are hard to lay out."""

import string

from codegen.definitions import allowed, api, arg, attr, endpoint, minimum, op, quoted

DTYPES = ["FLOAT", "DOUBLE", "INT32", "INT64", "BOOL", "STRING", "QINT8", "COMPLEX128", "BFLOAT16"]
FLOATS = ["0", "1e20", "-1.5e30", "1e-7", "inf", "-inf", "nan", "0.1"]
WORDS = [
    *("word", "a", "SAME", "x, y", " | ", "(", "]", "#", " = ", "`name`", "é", "e\u0301", "漢字"),
    *('"', "'", '"""', "'''", "\\", '\\"', "\\'", "\\\n", "\\N{DASH}", "\\xAB", "\t", "\x1b", "\r"),
    *("\n", "\n\n", "\n    ", " ", " ", " ", "\xa0", "\u3000", "\u2028", "\x0c", "long" * 8),
]


class OddLibrary:
    """`longest` is the most characters in a name."""

    def __init__(self, rng, longest):
        self._rng, self._longest, self._count = rng, longest, 0
        self.ops, self.api_defs = "", ""

    def add_op(self):
        rng = self._rng
        name = rng.choice(["", "", "My>"]) + self._name().capitalize()
        types = [self._name() for _ in range(rng.randint(1, 2))]
        count = self._name()
        attrs = {self._name(): self._attr() for _ in range(rng.randint(0, 3))}
        fields = [
            *(self._arg("input", types, count) for _ in range(rng.randint(0, 3))),
            *(self._arg("output", types, count) for _ in range(rng.choice([0, 1, 1, 2, 3]))),
            *(attr(each, "type", more=self._maybe(self._allowed_dtypes())) for each in types),
            attr(count, "int", more=minimum(1)),
            *(attr(each, *details) for each, details in attrs.items()),
            f"summary: {self._text()} description: {self._text()}",
            self._maybe(f"deprecation {{ explanation: {self._text()} }}", 0.2),
        ]
        self.ops += op(name, *fields)
        overrides = (
            f'attr {{ name: "{each}" default_value {{ {default} }} }}'
            for each, (_, default, _) in attrs.items()
            if default and rng.random() < 0.4
        )
        endpoints = (self._endpoint() for _ in range(rng.randint(0, 2)))
        self.api_defs += api(name, *overrides, *endpoints)

    def handwritten_module(self):
        names = [self._name() for _ in range(3)]
        table = ", ".join(f"{name}: ['sub.{self._name()}', '{self._name()}']" for name in names)
        return "".join(f"def {name}(): ...\n" for name in names) + f"ENDPOINTS = {{{table}}}\n"

    def _name(self):
        self._count += 1
        size = self._rng.randint(1, self._rng.choice([6, self._longest]))
        return "".join(self._rng.choices(string.ascii_lowercase, k=size)) + str(self._count)

    def _maybe(self, text, chance=0.5):
        return text if self._rng.random() < chance else ""

    def _some(self, make, most=6):
        return ", ".join(make() for _ in range(self._rng.randint(1, most)))

    def _text(self, most=12):
        return quoted("".join(self._rng.choices(WORDS, k=self._rng.randint(0, most))))

    def _dtype(self):
        return f"DT_{self._rng.choice(DTYPES)}"

    def _allowed_dtypes(self):
        return allowed(f"type: [{self._some(self._dtype, 9)}]")

    def _endpoint(self):
        namespace = self._rng.choice(["", "sub.", "aux.", "sub.con."])
        return endpoint(namespace + self._name(), self._maybe("deprecated: true", 0.3))

    def _arg(self, role, types, count):
        kinds = [f"type: {self._dtype()}", f'type_attr: "{self._rng.choice(types)}"']
        length = self._maybe(f'number_attr: "{count}"', 0.3)
        name = self._name()
        return arg(role, name, f"{self._rng.choice(kinds)} {length} description: {self._text()}")

    def _shape(self):
        sizes = (self._rng.choice([-1, 2, 10**12]) for _ in range(self._rng.randint(0, 1)))
        return f"{{ {' '.join(f'dim {{ size: {size} }}' for size in sizes)} }}"

    def _attr(self):
        """Returns an attr's type, its default or None, and its allowed values."""
        rng = self._rng
        tensors = [
            "{ dtype: DT_COMPLEX64 tensor_shape { dim { size: 2 } } scomplex_val: [1, 1e20] }",
            f"{{ dtype: DT_STRING tensor_shape {{ }} string_val: {self._text()} }}",
        ]
        kind, field, make = rng.choice(
            [
                ("int", "i", lambda: str(rng.choice([0, -1, 2**62]))),
                ("float", "f", lambda: rng.choice(FLOATS)),
                ("bool", "b", lambda: "true"),
                ("string", "s", self._text),
                ("string", "s", lambda: quoted(bytes(rng.choices(b"\xff\\\"'a\n\0", k=6)))),
                ("string", "s", lambda: f'"{self._name()}"'),
                ("type", "type", self._dtype),
                ("shape", "shape", self._shape),
                ("tensor", "tensor", lambda: rng.choice(tensors)),
                ("func", "func", lambda: f'{{ name: "{self._name()}" }}'),
            ]
        )
        first = make()
        items = rng.choice([first, f"{first}, {self._some(make, 8)}"])
        choices = self._maybe(allowed(f"{field}: [{items}]")) if kind in ("string", "type") else ""
        if rng.random() < 0.4:
            kind, default = f"list({kind})", f"list {{ {field}: [{self._maybe(items, 0.8)}] }}"
        else:
            default = f"{field}: {first}"
        return kind, self._maybe(default, 0.7) or None, choices
