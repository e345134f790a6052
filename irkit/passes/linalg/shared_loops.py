"""Following loops from an op into its producers, to see which can be tiled together."""

from collections.abc import Collection, Mapping

from irkit.dialects import linalg
from irkit.ir import Op, Value
from irkit.ir.affine import dim, dims_in
from irkit.passes.linalg.restructure import accesses

# Ops that are further apart are not moved together, which keeps the time for the search linear.
MAX_DISTANCE = 256

SharedLoops = Mapping[linalg.Structured, tuple[int, ...]]
"""The same loops, by their numbers in each of several ops."""


def loops_in_producer(value: Value, readers: SharedLoops) -> tuple[int, ...] | None:
    """The shared loops in the op that makes `value`, if a tile along them needs just its own part
    of `value`, which is then computed neither twice nor ahead."""
    producer, found = value.defined_by(linalg.Structured), set()
    positions = producer.output_maps[value.index].positions if producer else None
    if positions is None:
        return None
    for reader, loops in readers.items():
        for indices in (access.indices for access in accesses(reader) if access.value is value):
            axes = [axis for axis, index in enumerate(indices) if dims_in(index) & set(loops)]
            if len(axes) != len(loops) or any(dim(loop) not in indices for loop in loops):
                return None
            found.add(tuple(positions[indices.index(dim(loop))] for loop in loops))
    return found.pop() if len(found) == 1 else None


def is_read_later(value: Value, group: Collection[Op], last: Op) -> bool:
    """Whether all that read `value` outside a group come after its last op."""
    others = {op for user in value.users if user not in group for op in (user, *user.ancestors())}
    earlier = last.previous
    for _ in range(MAX_DISTANCE):
        if not earlier or earlier is value.owner or earlier in others:
            break
        earlier = earlier.previous
    return earlier is value.owner and last not in others
