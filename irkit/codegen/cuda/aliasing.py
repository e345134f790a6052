"""Which pointers of a kernel may be declared `__restrict__`."""

from collections.abc import Container

from irkit.dialects import arith, conventions, func, memref, views
from irkit.dialects.gpu import host
from irkit.ir import Block, MemRefType, Value
from irkit.ir.types import byte_size

_ALL_BYTES = range(2**63)


def unaliased(launch: host.LaunchFunc, written: Container[int], called: Container[str]) -> set[int]:
    """The positions of the buffers that share no written byte with another of the arguments.

    `called` has the names of the functions that the module itself calls.
    """
    arguments = enumerate(launch.arguments)
    places = {i: _place(each) for i, each in arguments if isinstance(each.type, MemRefType)}

    def is_aliased(i: int) -> bool:
        rivals = (j for j in places if j != i and (i in written or j in written))
        return any(_may_overlap(places[i], places[j], called) for j in rivals)

    return {i for i in places if not is_aliased(i)}


def _place(buffer: Value) -> tuple[Value, range]:
    """The memory that a buffer is a view of, and bytes of that which include the view's."""
    span = _ALL_BYTES
    while view := buffer.defined_by(views.View):
        buffer, span = view.source, _bytes_of(view) if isinstance(view, memref.View) else _ALL_BYTES
    return buffer, span


def _bytes_of(view: memref.View) -> range:
    start, type = arith.constant_value(view.byte_shift), view.result.shaped_type
    if start is None or not type.is_static:
        return _ALL_BYTES
    return range(int(start), int(start) + byte_size(type))


def _may_overlap(
    first: tuple[Value, range], second: tuple[Value, range], called: Container[str]
) -> bool:
    (root, span), (other_root, other_span) = first, second
    if root is other_root:
        return span.start < other_span.stop and other_span.start < span.stop
    if root.defined_by(memref.GetGlobal) or other_root.defined_by(memref.GetGlobal):
        return False  # a constant is not what the kernel writes
    return not (_is_distinct(root, called) and _is_distinct(other_root, called))


def _is_distinct(root: Value, called: Container[str]) -> bool:
    """The users of an entry point promise as much, and so does `form-kernels`."""
    if not isinstance(root.owner, Block):
        return isinstance(root.owner, memref.Alloc | host.Alloc)
    function = root.owner.parent_op
    if not isinstance(function, func.Func) or root.owner is not function.body.blocks[0]:
        return False
    return function.sym_name not in called or conventions.is_kernel(function)
