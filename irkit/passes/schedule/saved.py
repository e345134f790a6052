"""The file in which schedules are kept from one compilation to the next.

A kernel is found by a hash of what it computes and of the target, so one file can serve several
models and machines, and an entry that no longer fits is passed over.
"""

import json
from pathlib import Path
from typing import Any, TypeAlias

from irkit.dialects import conventions, func, linalg
from irkit.ir import CompileError, Op
from irkit.ir.attributes import from_attribute, to_attribute
from irkit.ir.digests import digest_of
from irkit.ir.equivalence import fingerprint
from irkit.passes.schedule.attribute import SCHEDULE, schedule_of
from irkit.passes.target import Target

VERSION = 1

Plan: TypeAlias = list[dict[str, Any] | None]
"""The entries of the schedule of each linalg op in a kernel, in the order of the text."""

Entries: TypeAlias = dict[str, dict[str, Any]]
"""By the key of a kernel: its `schedules`, which are a plan, and notes for people."""


def kernels_in(module: Op) -> list[func.Func]:
    return [op for op in module.walk(func.Func) if conventions.is_kernel(op)]


def unscheduled(kernel: func.Func) -> func.Func:
    copy = kernel.clone()
    for op in copy.walk(linalg.Structured):
        op.attributes.pop(SCHEDULE, None)
    return copy


def key_of(kernel: func.Func, target: Target) -> str:
    labels = "sym_name", conventions.NODES, conventions.TIMED
    return digest_of((fingerprint(unscheduled(kernel), ignored=labels), target))


def plan_of(kernel: func.Func) -> Plan:
    attributes = (op.attributes.get(SCHEDULE) for op in kernel.walk(linalg.Structured))
    return [None if each is None else from_attribute(each) for each in attributes]


def follow(plan: Plan, kernel: func.Func) -> None:
    """Replace all the schedules of a kernel. A plan that cannot be its own is an error."""
    ops = kernel.walk(linalg.Structured)
    if len(plan) != len(ops):
        raise kernel.error(f"has {len(ops)} linalg ops, but {len(plan)} saved schedules")
    for op, entries in zip(ops, plan, strict=True):
        op.attributes.pop(SCHEDULE, None)
        if entries is not None:
            try:
                op.attributes[SCHEDULE] = to_attribute(entries)
            except TypeError as error:
                raise op.error(f"has a bad saved schedule: {error}") from None
            schedule_of(op)


def read_entries(path: Path) -> Entries:
    try:
        contents = json.loads(path.read_bytes())
    except OSError as error:
        raise CompileError(f"cannot read '{path}': {error.strerror}") from None
    except ValueError as error:
        raise CompileError(f"'{path}' is not a file of schedules: {error}") from None
    match contents:
        case {"irkit_schedules": int(version)} if version != VERSION:
            raise CompileError(f"'{path}' has format version {version}; this irkit reads {VERSION}")
        case {"irkit_schedules": int(), "kernels": dict(entries)} if all(
            isinstance(each, dict) and isinstance(each.get("schedules"), list)
            for each in entries.values()
        ):
            return entries
    raise CompileError(
        f"'{path}' is not a file of schedules: it needs an integer \"irkit_schedules\", "
        'and "kernels" that each have a list of "schedules"'
    )


def text_of(entries: Entries) -> str:
    """JSON with a line for each kernel, which keeps changes easy to review."""
    lines = ",\n".join(
        f"  {json.dumps(key)}: {json.dumps(entries[key])}" for key in sorted(entries)
    )
    return f'{{"irkit_schedules": {VERSION}, "kernels": {{\n{lines}\n}}}}\n'
