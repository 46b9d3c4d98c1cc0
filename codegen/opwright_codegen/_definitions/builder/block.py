"""Describes a `REGISTER_OP` block, with the value of every argument worked out."""

from typing import NamedTuple

from opwright_codegen._diagnostics import Location


class Call(NamedTuple):
    method: str
    location: Location
    text: bytes = b""
    version: int = 0


class Block(NamedTuple):
    name: bytes
    location: Location
    calls: tuple[Call, ...]
