"""The timers that `time-kernels` asks for. Each is an exported variable beside its kernel."""

from dataclasses import dataclass

from irkit.codegen.c.unit import Unit
from irkit.dialects import conventions
from irkit.ir.attributes import from_attribute


@dataclass(frozen=True)
class TimedKernel:
    """A kernel that has a timer, and the work of one call as far as it is known."""

    name: str  # of the C function
    nodes: tuple[str, ...]  # of all its calls
    operations: int | None = None
    data_bytes: int | None = None
    weight_bytes: int | None = None


def timer_name(kernel: str) -> str:
    return f"timer_of_{kernel}"


def timed_kernels(unit: Unit) -> tuple[TimedKernel, ...]:
    timed = {name: op for name, op in unit.functions.items() if conventions.TIMED in op.attributes}
    nodes = {name: list(conventions.nodes_of(function)) for name, function in timed.items()}
    for call in (call for summary in unit.summaries.values() for call in summary.calls):
        nodes.get(call.callee, []).extend(conventions.nodes_of(call))
    return tuple(
        TimedKernel(
            unit.names[name],
            tuple(dict.fromkeys(nodes[name])),
            **from_attribute(function.attributes[conventions.TIMED]),
        )
        for name, function in timed.items()
    )
