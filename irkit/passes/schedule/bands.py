"""The schedule of a window that makes its own image: one more level, of bands, around its own."""

import math

from irkit.dialects import linalg
from irkit.passes.kernels.bands import Band
from irkit.passes.schedule.attribute import CACHE, PARALLEL, Level, schedule_of, schedule_pad
from irkit.passes.schedule.chains import put_under
from irkit.passes.target import Target


def put_into_bands(band: Band, target: Target, threads: int) -> None:
    """The groups have been scheduled for one thread. Now the root pulls all into its bands."""
    root = band.group.root
    ops = [op for op in band.ops if isinstance(op, linalg.Structured)]
    last, schedules = root.parallel_loops[-1], filter(None, map(schedule_of, ops))
    widths = (each.levels[-1].sizes[last] for each in schedules if each.levels)
    sizes = band.sizes(target, threads, math.lcm(*filter(None, widths)))
    kind = PARALLEL if threads > 1 else CACHE
    put_under(Level(kind, tuple(sizes.get(i, 0) for i in range(len(root.iterators)))), ops)
    if band.pad:
        schedule_pad(band.pad, target.lanes(band.pad.result.shaped_type.element))
