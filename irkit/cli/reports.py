"""`--html-report` and `--memory-report`, for the commands that run passes."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from irkit.cli.command import Flags
from irkit.cli.files import write_output
from irkit.ir import CompileError
from irkit.rewrite import Instrumentation

if TYPE_CHECKING:
    from irkit.api.profile import Profile


def add_report_flags(flags: Flags) -> None:
    flags.add_argument("--html-report", metavar="FILE", help="write a page of what the passes did")
    flags.switch("--memory-report", "show the workspace's peak, and the buffers that are live then")


@dataclass
class Reports:
    """A command runs its passes under `instrumentations`, and may leave a profile."""

    instrumentations: list[Instrumentation] = field(default_factory=list)
    profile: Profile | None = None


@contextmanager
def reporting(flags: Namespace, source: str) -> Iterator[Reports]:
    """Writes the page even if the command fails, since that is when it is most wanted."""
    reports = Reports()
    if not flags.html_report and not flags.memory_report:
        yield reports
        return
    from irkit.report.memory import Arenas
    from irkit.report.page import html_report
    from irkit.report.recording import Recording

    arenas, recording = Arenas(), Recording()
    reports.instrumentations += [arenas, recording] if flags.html_report else [arenas]
    try:
        yield reports
    finally:
        if recording.stages:
            kernels = reports.profile.kernels if reports.profile else ()
            rows = [asdict(each) | {"share_of_limit": each.share_of_limit} for each in kernels]
            page = html_report(Path(source).name, recording, arenas.found, rows)
            write_output(flags.html_report, page)
    if flags.html_report and not recording.stages:
        raise CompileError("--html-report has nothing to show, since no pass has run")
    if flags.memory_report and not arenas.found:
        raise CompileError("--memory-report needs the pass plan-memory to run on a public function")
    for arena in arenas.found if flags.memory_report else ():
        print(arena, file=sys.stderr)
