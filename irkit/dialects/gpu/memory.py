"""The memory that the threads of a block share."""

from collections.abc import Sequence

from irkit.ir import MemRefType, Type
from irkit.ir.attributes import OpaqueAttr, to_attribute

WORKGROUP = OpaqueAttr("gpu.address_space", "workgroup")

_NVVM_SHARED = to_attribute(3)


def shared_type(shape: Sequence[int], element: Type) -> MemRefType:
    return MemRefType(tuple(shape), element, None, WORKGROUP)


def is_shared(type: Type) -> bool:
    return isinstance(type, MemRefType) and type.space in (WORKGROUP, _NVVM_SHARED)
