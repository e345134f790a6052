"""What a thread can ask about its place, and do together with others."""

from dataclasses import replace

from irkit.dialects.gpu.kernels import dialect
from irkit.ir import Attr, Body, Op, Operand, Operands, OptionalAttr, Result, Trait, kinds
from irkit.ir.attributes import OpaqueAttr
from irkit.ir.constraints import Bool, Index, MemRef, exactly
from irkit.ir.types import i32, index

WARP = 32
"""The threads in a subgroup, on every GPU that CUDA runs on."""

_PURE = (Trait.PURE,)
_BOUND_FORMAT = "(`upper_bound` $upper_bound^)? attr-dict"


def _enum(name: str, cases: str) -> kinds.Kind[str]:
    """A keyword stored as `#gpu<name keyword>`."""
    stored = {case: OpaqueAttr("gpu", f"{name} {case}") for case in cases.split()}
    return replace(
        kinds.Kind(f"#gpu<{name} ...>", lambda attribute: attribute in stored.values()),
        read=lambda attribute: attribute.body.split()[-1],
        write=stored.__getitem__,
        cases=tuple(stored),
        spelling="keyword",
    )


_COMBINER = _enum(
    "all_reduce_op", "add mul minui minsi minnumf maxui maxsi maxnumf and or xor minimumf maximumf"
)


class Query(Op):
    upper_bound = OptionalAttr(kinds.integer(index))
    result = Result(Index)
    format = f"{_BOUND_FORMAT} `:` type($result)"


class AxisQuery(Query):
    axis = Attr(_enum("dim", "x y z"), key="dimension")
    format = f"$axis {_BOUND_FORMAT}"


@dialect.op("lane_id", traits=_PURE, format=_BOUND_FORMAT)
class LaneId(Query):
    """The thread's place in its subgroup."""


ThreadId = dialect.op_like(AxisQuery, "thread_id", "The thread's place in its block.", _PURE)
BlockId = dialect.op_like(AxisQuery, "block_id", "The block's place in the grid.", _PURE)
GlobalId = dialect.op_like(AxisQuery, "global_id", "The thread's place in the grid.", _PURE)
ClusterId = dialect.op_like(AxisQuery, "cluster_id", "The cluster's place in the grid.", _PURE)
BlockDim = dialect.op_like(AxisQuery, "block_dim", "The threads in a block.", _PURE)
GridDim = dialect.op_like(AxisQuery, "grid_dim", "The blocks in the grid.", _PURE)
ClusterDim = dialect.op_like(AxisQuery, "cluster_dim", "The clusters in the grid.", _PURE)
SubgroupId = dialect.op_like(Query, "subgroup_id", "The subgroup's place in its block.", _PURE)
SubgroupSize = dialect.op_like(Query, "subgroup_size", "The threads in a subgroup.", _PURE)
NumSubgroups = dialect.op_like(Query, "num_subgroups", "The subgroups in a block.", _PURE)


@dialect.op("barrier", format="attr-dict")
class Barrier(Op):
    """Waits for all threads of the block, and makes their writes visible."""


@dialect.op("dynamic_shared_memory", traits=_PURE)
class DynamicSharedMemory(Op):
    """The block's bytes whose number was given at the launch."""

    result = Result(MemRef)
    format = "attr-dict `:` type($result)"


@dialect.op("shuffle")
class Shuffle(Op):
    """The value that another thread of the subgroup holds, and whether that thread exists."""

    mode = Attr(_enum("shuffle_mode", "xor up down idx"))
    value = Operand()
    offset = Operand(exactly(i32))
    width = Operand(exactly(i32))
    result = Result(like=value)
    valid = Result(Bool)
    format = "$mode $value `,` $offset `,` $width attr-dict `:` type($value)"


@dialect.op("subgroup_reduce")
class SubgroupReduce(Op):
    """Combines a value over the threads of a subgroup, or of each cluster within it."""

    combiner = Attr(_COMBINER, key="op")
    value = Operand()
    uniform = Attr(kinds.FLAG, False)
    cluster_size = OptionalAttr(kinds.integer(i32))
    cluster_stride = OptionalAttr(kinds.integer(i32))
    result = Result(like=value)
    format = (
        "$combiner $value (`uniform` $uniform^)? "
        "(`cluster` `(` `size` `=` $cluster_size^ (`,` `stride` `=` $cluster_stride^)? `)`)? "
        "attr-dict `:` functional-type(operands, results)"
    )


@dialect.op("all_reduce", traits=(Trait.ISOLATED,))
class AllReduce(Op):
    """Combines a value over the threads of a block, by a named op or by its region."""

    combiner = OptionalAttr(_COMBINER, key="op")
    value = Operand()
    uniform = Attr(kinds.FLAG, False)
    body = Body()
    result = Result(like=value)
    format = (
        "($combiner^)? $value (`uniform` $uniform^)? $body "
        "attr-dict `:` functional-type(operands, results)"
    )

    def verify(self) -> None:
        if bool(self.combiner) == bool(self.body.blocks):
            raise self.error("expects either a named op or a body")


@dialect.op("yield", traits=(Trait.TERMINATOR, Trait.PURE))
class Yield(Op):
    """Ends the region of a `gpu.all_reduce`."""

    values = Operands()
    format = "attr-dict ($values^ `:` type($values))?"


@dialect.op("printf")
class Printf(Op):
    """Prints from a thread."""

    template = Attr(kinds.STRING, key="format")
    values = Operands()
    format = "$template attr-dict (`,` $values^ `:` type($values))?"
