"""Calls the `skerry` program.

In a process of its own it shares no protobuf or LLVM symbols with TensorFlow, holds no lock of the
interpreter, and stops at once on Ctrl-C.
"""

import functools
import importlib.metadata
import importlib.util
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from skerry._errors import MismatchError, SkerryError, UnsupportedOp, UnsupportedOpsError


@functools.cache
def find_program() -> Path:
    """The program that came with this package, whether or not it is on the PATH."""
    if chosen := os.environ.get("SKERRY_PROGRAM"):
        return Path(chosen)
    beside = Path(__file__).parents[1] / "bin/skerry"  # after pip install --target
    if beside.is_file():
        return beside
    files = importlib.metadata.files("skerry") or []
    return next(Path(file.locate()) for file in files if file.match("bin/skerry"))


def make_environment() -> dict[str, str]:
    """Tells the program to run LiteRT in this Python, with the packages that it sees."""
    settings = dict(os.environ)
    if "SKERRY_PYTHON" in settings or not importlib.util.find_spec("ai_edge_litert"):
        return settings
    # In a frozen application, the executable is the application itself.
    if sys.executable and not getattr(sys, "frozen", False):
        paths = [*map(str, sys.path), str(Path(__file__).parents[1])]
        settings |= {"SKERRY_PYTHON": sys.executable, "PYTHONPATH": os.pathsep.join(paths)}
    return settings


def call(command: str, *words: str) -> Any:
    """The result of a command, as `--json` gives it."""
    arguments = [str(find_program()), command, "--json", *words]
    with subprocess.Popen(
        arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=make_environment()
    ) as process:
        try:
            printed, complaint = process.communicate()
        except BaseException:
            process.terminate()  # unlike a kill, this lets it remove its unfinished output
            process.wait()
            raise
    if process.returncode not in (0, 1) or not printed:
        cause = complaint.decode(errors="replace").strip()
        raise SkerryError(cause or f"skerry stopped with the status {process.returncode}")
    result = json.loads(printed)
    if "error" not in result:
        return result
    if ops := result["unsupported_ops"]:
        raise UnsupportedOpsError(result["error"], [UnsupportedOp(**op) for op in ops])
    if "verification" in result and not result["verification"]["passes"]:
        raise MismatchError(result["error"], result["verification"])
    raise SkerryError(result["error"])
