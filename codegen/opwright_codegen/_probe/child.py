"""Runs `script.py` in a child process, so that a library that crashes takes only that with it."""

import contextlib
import json
import os
import signal
import subprocess
import tempfile
from collections.abc import Mapping
from typing import Any

from opwright_codegen._diagnostics import GenerationError, printable
from opwright_codegen._probe import script


class Crash(GenerationError):
    """The process ended before it answered. The message says how."""


class Child:
    """One run of the script. Whatever else it prints is kept, to explain a crash."""

    def __init__(self, python: str, environment: Mapping[str, str]) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(
            [python, script.__file__], stdin=pipe, stdout=pipe, stderr=self._log, env=environment
        )

    def ask(self, function: object, *arguments: object) -> Any:
        """Calls a function of the script, and returns its result."""
        assert self._process.stdin and self._process.stdout
        start = self._log.seek(0, os.SEEK_END)
        with contextlib.suppress(OSError):  # If it has ended already, the log says why.
            self._process.stdin.write(json.dumps([function, *arguments]).encode() + b"\n")
            self._process.stdin.flush()
        for line in (each.decode(errors="replace") for each in self._process.stdout):
            if line.startswith(script.ANSWER_MARK):
                return json.loads(line.removeprefix(script.ANSWER_MARK))
        status = self._process.wait()
        self._log.seek(start)
        raise Crash(_ending(status, self._log.read().decode(errors="replace")))

    def close(self) -> None:
        with self._log, contextlib.suppress(OSError), self._process:
            self._process.kill()  # Unloading TensorFlow is slow, and saves nothing.


def _ending(status: int, printed: str) -> str:
    """Describes how a process ended, with the line of its output that is likeliest to say why."""
    lines = [line.strip() for line in printed.splitlines() if line.strip()]
    if any(line.startswith("Timeout (") for line in lines):
        return f"it did not finish in {script.MAX_SECONDS} seconds"
    how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
    # TensorFlow's log marks a fatal line with F, and a stack trace may follow it.
    fatal = [line for line in lines if line.startswith("F0") or ": F " in line]
    reason = next(reversed(fatal or lines), "")
    return printable(f"{reason[:500]} ({how})" if reason else str(how))
