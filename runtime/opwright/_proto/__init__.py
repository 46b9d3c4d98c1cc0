"""The message classes of schema.proto. Importing this loads protobuf, so do it late.

They are built from a descriptor because protoc's Python output refuses any protobuf release older
than the one that wrote it.
"""

from pathlib import Path

from google.protobuf import descriptor_pb2, descriptor_pool
from google.protobuf.internal import builder

_pool = descriptor_pool.DescriptorPool()
_compiled = Path(__file__).with_name("schema.binpb").read_bytes()
for _file in descriptor_pb2.FileDescriptorSet.FromString(_compiled).file:
    _pool.Add(_file)

DESCRIPTOR = _pool.FindFileByName("schema.proto")
builder.BuildTopDescriptorsAndMessages(DESCRIPTOR, __name__, globals())
