"""Runs the outside checks of graphs and models under the device "onnxruntime".

It takes the options of their run_graphs.py, whose folder must be on PYTHONPATH.
"""

import sys

import run_graphs

import opwright as ow

check_on_numpy = run_graphs.check_folder


def check_on_device(backend: str, folder: object) -> object:
    with ow.device("onnxruntime"):
        return check_on_numpy(backend, folder)


if __name__ == "__main__":
    run_graphs.check_folder = check_on_device
    sys.exit(run_graphs.main())
