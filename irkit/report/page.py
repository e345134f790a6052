"""The HTML report: one file that needs no network.

The data travels as compressed JSON, in which each distinct line and list of nodes stands once.
The scripts put names on the page only as text, so nothing in a model can become markup.
"""

import base64
import gzip
import hashlib
import json
from collections.abc import Hashable, Sequence
from dataclasses import asdict
from importlib.resources import files
from string import Template
from typing import Any

from irkit.report.code import lines_of_code
from irkit.report.memory import Arena
from irkit.report.recording import Line, Recording, Stage
from irkit.syntax.highlight import TOKENS

_SCRIPTS = "elements", "highlight", "diff", "listing", "graph", "arena", "tables", "report"


class _Numbering(dict[Hashable, int]):
    def __missing__(self, key: Hashable) -> int:
        self[key] = len(self)
        return self[key]


class _Data:
    def __init__(self) -> None:
        self.texts, self.node_lists = _Numbering(), _Numbering()

    def listing(self, lines: Sequence[Line]) -> dict[str, list[int]]:
        return {
            "texts": [self.texts[text] for text, _ in lines],
            "nodes": [self.node_lists[nodes] for _, nodes in lines],
        }

    def stage(self, stage: Stage) -> dict[str, Any]:
        remarks = dict.fromkeys((each.message, each.location.nodes) for each in stage.remarks)
        return {
            "name": stage.name,
            "seconds": stage.seconds,
            "failed": stage.has_failed,
            "remarks": [{"message": message, "nodes": nodes} for message, nodes in remarks],
            **self.listing(stage.lines),
        }


def html_report(
    title: str,
    recording: Recording,
    arenas: Sequence[Arena] = (),
    profile: Sequence[dict[str, Any]] = (),
) -> str:
    """`profile` has a row for each kernel, with the fields of `KernelProfile`."""
    data, graph, module = _Data(), recording.graph, recording.module
    code = lines_of_code(module) if module and arenas else None
    contents = {
        "title": title,
        "stages": list(map(data.stage, recording.stages)),
        "code": data.listing(code) if code else None,
        "boxes": list(map(asdict, graph.boxes)),
        "arrows": [[*ends, type] for ends, type in graph.arrows.items()],
        "arenas": [asdict(arena) | {"peak": arena.peak_step} for arena in arenas],
        "profile": profile,
        "tokens": TOKENS,
        "texts": list(data.texts),
        "nodeLists": list(data.node_lists),
    }
    packed = gzip.compress(json.dumps(contents, separators=(",", ":")).encode(), 6, mtime=0)
    script = "\n".join(_asset(f"{name}.js") for name in _SCRIPTS)
    return Template(_asset("page.html")).substitute(
        style=_asset("page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        data=base64.b64encode(packed).decode(),
    )


def _asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text("utf-8")
