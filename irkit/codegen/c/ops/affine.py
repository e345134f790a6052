"""Index arithmetic."""

from functools import reduce

from irkit.codegen.c.builtins import extremum
from irkit.codegen.c.types import INDEX
from irkit.codegen.c.writer import Writer, emits
from irkit.dialects import affine


@emits(affine.Apply, affine.Min, affine.Max)
def emit_map_application(w: Writer, op: affine.MapApplication) -> None:
    name = "min" if isinstance(op, affine.Min) else "max"
    results = map(w.index_text, op.map(*w.indices(op.arguments)))
    w.define(op.result, reduce(lambda a, b: extremum(name, w.definitions, INDEX, a, b), results))
