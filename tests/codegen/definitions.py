"""Short ways to write OpDefs and ApiDefs in tests, and to commit them."""

import numpy as np

import opwright as ow
from processes import need, run

X = 'input_arg { name: "x" type: DT_FLOAT }'
Y = 'output_arg { name: "y" type: DT_FLOAT }'


def op(name, *fields):
    return f'op {{ name: "{name}" {" ".join(fields)} }}\n'


def api(name, *fields):
    return f'op {{ graph_op_name: "{name}" {" ".join(fields)} }}\n'


def attr(name, kind, default=None, more=""):
    value = "" if default is None else f"default_value {{ {default} }}"
    return f'attr {{ name: "{name}" type: "{kind}" {value} {more} }}'


def arg(role, name, kind="type: DT_FLOAT"):
    return f'{role}_arg {{ name: "{name}" {kind} }}'


def endpoint(name, more=""):
    return f'endpoint {{ name: "{name}" {more} }}'


def allowed(items):
    return f"allowed_values {{ list {{ {items} }} }}"


def function(alpha):
    return f'func {{ name: "F" attr {{ key: "alpha" value {{ {alpha} }} }} }}'


def minimum(least):
    return f"has_minimum: true minimum: {least}"


def quoted(text):
    """Any text or bytes as a string of the text format."""
    data = text.encode() if isinstance(text, str) else text
    return '"' + "".join(f"\\{byte:03o}" for byte in data) + '"'


def node_of(wrapper, *arguments, **keywords):
    """The NodeDef of a call whose first input is a float32 placeholder."""
    graph = ow.Graph()
    with graph.as_default():
        wrapper(ow.placeholder(np.float32, name="fed"), *arguments, **keywords)
    return graph.to_graph_def().node[-1]


def git(*arguments):
    identity = "-c", "user.name=test", "-c", "user.email=test@example.com"
    need("git")
    return run("git", *identity, "-c", "protocol.file.allow=always", *arguments).stdout


def commit():
    git("init")
    git("add", "--all")
    git("commit", "--no-gpg-sign", "--allow-empty", "--message=Save")
