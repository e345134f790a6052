import math
import pickle

import numpy as np

from irkit.ir import TensorType
from irkit.ir.attributes import FloatAttr, IntegerAttr, from_attribute, to_attribute
from irkit.ir.elements import DenseAttr, DenseResourceAttr, elements
from irkit.ir.types import IntegerType, f32, i8


def test_equal_values_are_one_object():
    type = TensorType((2, 3), f32)
    assert type is TensorType(shape=(2, 3), element=f32) is pickle.loads(pickle.dumps(type))
    assert IntegerAttr(255, i8) is IntegerAttr(-1, i8)
    assert IntegerAttr(-1, IntegerType(8, "u")).value == 255


def test_floats_are_told_apart_by_their_bits():
    assert FloatAttr.of(0.0, f32) is not FloatAttr.of(-0.0, f32)
    assert FloatAttr.of(math.nan, f32) is FloatAttr.of(math.nan, f32)


def test_plain_data_survives_as_an_attribute():
    data = {"sizes": (1, 2), "name": "x", "nested": {"flag": True}}
    assert from_attribute(to_attribute(data)) == data


def test_a_splat_is_stored_once_however_it_was_made():
    type = TensorType((1000,), f32)
    assert elements(np.full(1000, 2, "f4")) is DenseAttr.splat(2, type)
    huge = DenseAttr.splat(2, type.with_shape((10**6,) * 2))
    assert (len(huge.data), huge.array[-1, -1]) == (4, 2)


def test_a_large_array_is_not_copied():
    array = np.arange(1000, dtype="f4")
    attribute = elements(array)
    assert isinstance(attribute, DenseResourceAttr)
    assert np.shares_memory(attribute.array, array)
    assert not attribute.array.flags.writeable
