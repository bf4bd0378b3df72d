"""Running cudamatrix as a user does."""

import json
import os
import signal
import subprocess
import sys
import textwrap
import time
from dataclasses import dataclass
from pathlib import Path

from cudamatrix.cli.program import program

ROOT = Path(__file__).parents[2]
CUDAMATRIX = [sys.executable, "-m", "cudamatrix"]


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    def expect(self, code):
        assert self.code == code, f"exit {self.code}\n{self.out}\n{self.err}"
        assert "Traceback (most" not in self.err
        return self


class Commands:
    """In this process, which is quick. `code` is the exit status that the test expects."""

    def __init__(self, folder, capture):
        self.folder, self._capture = folder, capture

    def __call__(self, *words, code=0):
        self._capture.readouterr()
        try:
            program().run(["cudamatrix", *map(str, words)])
            status = 0
        except SystemExit as leaving:
            status = leaving.code
        return Result(status, *self._capture.readouterr()).expect(code)

    def write(self, text, name="matrix.yaml"):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"))
        return path


def start(*words, cwd=None, env=None, **options):
    command, pipe = [*CUDAMATRIX, *map(str, words)], subprocess.PIPE
    # A shell's background job ignores Ctrl-C, and so would its children.
    options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    return subprocess.Popen(
        command, cwd=cwd, env=os.environ | (env or {}), stdout=pipe, stderr=pipe, text=True, **options
    )


def finish(process, stdin=None):
    out, err = process.communicate(stdin, timeout=3600)
    return Result(process.returncode, out, err)


def run(*words, code=0, **options):
    """In a process of its own."""
    return finish(start(*words, **options)).expect(code)


def wait_until(condition, what, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return found
