"""Generates both packages from the C++, and compiles it for the installed TensorFlow."""

import os
import subprocess
from pathlib import Path

import tensorflow as tf

import opwright_codegen

HERE = Path(__file__).parent

opwright_codegen.generate(HERE)
command = [os.environ.get("CXX", "c++"), "-shared", "-fPIC", "-O2", "-DNDEBUG", "-w"]
flags = [*tf.sysconfig.get_compile_flags(), *tf.sysconfig.get_link_flags()]
# Much of the C++ API is in a second library, which those flags leave out.
flags += [flag.replace("_framework", "_cc") for flag in flags if flag.startswith("-l")]
files = ["series_ops.cc", "-o", "series_tf/_series.so"]
subprocess.run([*command, *files, *flags], cwd=HERE, check=True)
