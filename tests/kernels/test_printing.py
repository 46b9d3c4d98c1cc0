"""Print, PrintV2 and Timestamp, whose effects no recording holds."""

import io
import logging
import sys
import time

import numpy as np
import pytest

import opwright as ow
from opwright_ops import raw_ops


def test_prints_to_the_stream_that_is_named(capsys):
    raw_ops.PrintV2(input="é", output_stream="stdout", end="!")
    raw_ops.PrintV2(input=b"\xff")
    assert capsys.readouterr() == ("é!", "\\xff\n")


def test_escapes_what_the_stream_cannot_encode(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "ascii"))
    raw_ops.PrintV2(input="é", output_stream="stdout", end="")
    assert sys.stdout.buffer.getvalue() == b"\\xe9"


def test_logs(caplog):
    raw_ops.PrintV2(input="100%s", output_stream="log(error)")
    assert caplog.record_tuples == [("opwright", logging.ERROR, "100%s")]


def test_appends_to_a_file(tmp_path):
    for text in "ab":
        raw_ops.PrintV2(input=text, output_stream=f"file://{tmp_path / 'log'}")
    assert (tmp_path / "log").read_bytes() == b"a\nb\n"


def test_refuses_an_unknown_stream():
    with pytest.raises(ow.InvalidArgumentError, match="output_stream"):
        raw_ops.PrintV2(input="a", output_stream="printer")


def test_print_shows_the_start_of_each_tensor_the_first_times(capsys):
    data = [np.arange(6).reshape(3, 2), np.float32(0.1), ow.constant(["a", "b\n"])]
    with ow.Graph().as_default() as graph:
        y = raw_ops.Print(input=7, data=data, message="x: ", first_n=2)
    session = ow.Session(graph)
    assert [session.run([y])[0] for _ in range(3)] == [7, 7, 7]
    assert capsys.readouterr().err == "x: [[0 1][2...]...][0.1][a b\\n]\n" * 2


def test_timestamp_is_read_at_every_run(monkeypatch):
    with ow.Graph().as_default() as graph:
        now = raw_ops.Timestamp()
    session = ow.Session(graph)
    for seconds in 1.5, 2.5:
        monkeypatch.setattr(time, "time", lambda seconds=seconds: seconds)
        assert session.run([now]) == [seconds]
