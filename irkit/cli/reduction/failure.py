"""Running the user's command on a module, and telling one way to fail from another."""

from __future__ import annotations

import os
import re
import shlex
import signal
import subprocess
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_PLACEHOLDER = "{}"
_ERROR = re.compile(r"(?:error|Error): (.*)")


@dataclass(frozen=True)
class Outcome:
    status: int
    message: str  # the first error, less its numbers, which change as the module shrinks

    def __str__(self) -> str:
        return f"status {self.status}" + f' and "{self.message}"' * bool(self.message)


def outcome_of(command: str, text: str, seconds: float | None = None) -> Outcome | None:
    """None if the command takes too long, as when an edit has made a loop endless."""
    with tempfile.TemporaryDirectory(prefix="irkit-") as folder:
        path, log = Path(folder, "candidate.mlir"), Path(folder, "log")
        path.write_text(text, "utf-8", "surrogateescape")
        template = command if _PLACEHOLDER in command else f"{command} {_PLACEHOLDER}"
        status = _run(template.replace(_PLACEHOLDER, shlex.quote(str(path))), log, seconds)
        error = _ERROR.search(log.read_text("utf-8", "replace").replace(folder, ""))
    message = re.sub(r"\d+", "N", error[1]) if error else ""
    return None if status is None else Outcome(status, message)


def _run(command: str, log: Path, seconds: float | None) -> int | None:
    """The command has a process group of its own, so that what it starts ends with it."""
    with log.open("wb") as output:
        process = subprocess.Popen(
            command,
            shell=True,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        with suppress(subprocess.TimeoutExpired):
            process.wait(seconds)
        return process.returncode
    finally:
        if process.returncode is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
