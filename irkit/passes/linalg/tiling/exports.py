"""Results that a loop nest computes on its way to others, and that are also needed after it."""

from collections.abc import Collection, Sequence

from irkit.dialects import linalg
from irkit.ir import Op, Value
from irkit.passes.linalg.analyses.shared_loops import is_read_later, loops_in_producer
from irkit.passes.linalg.tiling.tiles import why_not_tileable
from irkit.passes.schedule.attribute import schedule_of


def pulled_into(op: linalg.Structured) -> set[linalg.Structured]:
    """`op`, and the producers that are scheduled into its tiles."""
    found, pending = {op}, [op]
    while pending:
        for value in pending.pop().inputs:
            producer = value.defined_by(linalg.Structured)
            if not producer or producer in found or producer.parent is not op.parent:
                continue
            if (schedule := schedule_of(producer)) and schedule.depth:
                found.add(producer)
                pending.append(producer)
    return found


def exports_of(op: linalg.Structured, loops: Sequence[int], pulled: Collection[Op]) -> list[Value]:
    """The results of pulled ops that others read, and of which tiles along `loops` compute each
    element once. Those tiles can be kept. Any other result has to be computed again."""
    wanted = {
        result
        for producer in pulled
        for result in producer.results
        if producer is not op and any(user not in pulled for user in result.users)
    }
    exports, shared, earlier = [], {op: tuple(loops)}, op.previous
    while wanted and earlier:
        if earlier in pulled and isinstance(earlier, linalg.Structured):
            result = earlier.results[0]
            own = _loops_computed_once(earlier, shared, pulled)
            if own is not None:
                shared[earlier] = own
                if result in wanted and is_read_later(result, pulled, op):
                    exports.append(result)
            wanted.difference_update(earlier.results)
        earlier = earlier.previous
    return exports


def _loops_computed_once(
    producer: linalg.Structured,
    shared: dict[linalg.Structured, tuple[int, ...]],
    pulled: Collection[Op],
) -> tuple[int, ...] | None:
    result, *others = producer.results
    if others or any(user in pulled and user not in shared for user in result.users):
        return None
    loops = loops_in_producer(result, shared)
    return None if any(why_not_tileable(producer, loop, 1) for loop in loops or ()) else loops
