"""Lists the macros that are known before the first line of every source."""

from pathlib import Path

from opwright_codegen._definitions.cpp.lexing import lex

PRELUDE = Path(__file__).resolve().with_name("prelude.h")
BLOCK = "OPWRIGHT_BLOCK"
"""Every macro of the prelude that registers an op leads to this name."""
REGISTERING = {BLOCK, "REGISTER_OP", "REGISTER_SYSTEM_OP", "REGISTER_RESOURCE_HANDLE_OP"}
REGISTERING |= {"REGISTER_TF_OP_SHIM", "TF_NewOpDefinitionBuilder"}
ANNOUNCEMENT = "opwright_block_"
"""The prelude makes clang say this, with a number, for each block. It names its variable too."""

# All compilers agree on these. The rest of clang's own, such as __GNUC__, are left undefined.
PLATFORM = (
    *(f"{name}=1" for name in ("__linux__", "__linux", "__gnu_linux__", "__unix__", "__unix")),
    *(f"{name}=1" for name in ("__x86_64__", "__x86_64", "__amd64__", "__LP64__", "_LP64")),
    *("__ELF__=1", "__CHAR_BIT__=8", "__SIZEOF_INT__=4", "__SIZEOF_LONG__=8"),
    *("__SIZEOF_POINTER__=8", "__ORDER_LITTLE_ENDIAN__=1234", "__ORDER_BIG_ENDIAN__=4321"),
    "__BYTE_ORDER__=1234",
)
BUILT_IN = ("__cplusplus", "__has_include", "__has_include_next", "__LINE__", "__STDC__")
"""clang gives these their values."""


def definitions() -> list[str]:
    """Returns what follows each `#define` of the prelude, down to `BLOCK` and no further."""
    directives = lex(PRELUDE.read_bytes()).directives
    texts = [each.rest for each in directives if not each.rest.startswith(" OPWRIGHT_")]
    return texts + [f"{name} {name}" for name in BUILT_IN]
