"""The IR: values, ops, regions, types and attributes, and how ops are declared and verified."""

from irkit.ir import kinds
from irkit.ir.affine import AffineExpr, AffineMap, Expr, dims
from irkit.ir.attributes import Attribute, scalar_attribute
from irkit.ir.builder import Builder
from irkit.ir.constraints import Constraint, FloatLike, IntegerLike
from irkit.ir.core import Block, Op, Region, Value
from irkit.ir.declaration import (
    Attr,
    Bodies,
    Body,
    DefaultAttr,
    Operand,
    Operands,
    OptionalAttr,
    OptionalOperand,
    Result,
    Results,
    Successor,
    Successors,
)
from irkit.ir.diagnostics import CompileError, remark
from irkit.ir.location import Location
from irkit.ir.registry import Dialect
from irkit.ir.traits import Effect, Trait
from irkit.ir.types import (
    DYNAMIC,
    FloatType,
    MemRefType,
    ShapedType,
    TensorType,
    Type,
    VectorType,
    element_of,
    f32,
)
from irkit.ir.verifier import verify

__all__ = [
    "DYNAMIC",
    "AffineExpr",
    "AffineMap",
    "Attr",
    "Attribute",
    "Block",
    "Bodies",
    "Body",
    "Builder",
    "CompileError",
    "Constraint",
    "DefaultAttr",
    "Dialect",
    "Effect",
    "Expr",
    "FloatLike",
    "FloatType",
    "IntegerLike",
    "Location",
    "MemRefType",
    "Op",
    "Operand",
    "Operands",
    "OptionalAttr",
    "OptionalOperand",
    "Region",
    "Result",
    "Results",
    "ShapedType",
    "Successor",
    "Successors",
    "TensorType",
    "Trait",
    "Type",
    "Value",
    "VectorType",
    "dims",
    "element_of",
    "f32",
    "kinds",
    "remark",
    "scalar_attribute",
    "verify",
]
