# /// script
# dependencies = ["black", "grpcio-tools", "mypy-protobuf"]
# ///
"""Compiles schema.proto into the descriptor and the type stub that are checked in beside it."""

import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).parent.parent / "runtime" / "opwright" / "_proto"


def run(module: str, *arguments: str) -> None:
    subprocess.run([sys.executable, "-m", module, *arguments], cwd=FOLDER, check=True)


if __name__ == "__main__":
    outputs = ["--descriptor_set_out=schema.binpb", "--include_imports", "--mypy_out=quiet:."]
    run("grpc_tools.protoc", "--proto_path=.", *outputs, "schema.proto")
    (FOLDER / "schema_pb2.pyi").replace(FOLDER / "__init__.pyi")
    run("black", "--quiet", "__init__.pyi")
