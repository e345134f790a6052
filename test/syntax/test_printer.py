import numpy as np
import pytest

from irkit.dialects import arith, builtin
from irkit.ir import Builder, CompileError
from irkit.ir.elements import elements
from irkit.syntax import parse_module, print_op


def module_of(*attributes):
    module = builtin.Module.empty()
    for attribute in attributes:
        arith.materialize(Builder(module.body.block), attribute)
    return module


def values_of(module):
    return [op.value for op in module.walk(arith.Constant)]


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "c8", "i1", "u8"])
@pytest.mark.parametrize("count", [60, 5000], ids=["inline", "resource"])
def test_elements_read_back_bit_for_bit(dtype, count):
    data = np.random.default_rng(0).bytes(count * np.dtype(dtype).itemsize)
    (value,) = values_of(parse_module(print_op(module_of(elements(np.frombuffer(data, dtype))))))
    assert value.array.tobytes() == data


def test_blobs_keep_their_identity_through_the_text():
    first, second = elements(np.arange(100)), elements(np.arange(100) + 1)
    text = print_op(module_of(first, second, first))
    one, other, again = values_of(parse_module(text))
    assert one.blob is again.blob is not other.blob
    assert (one.array[5], other.array[5]) == (5, 6)
    assert print_op(parse_module(text)) == text


def test_a_resource_of_the_wrong_size_is_refused():
    text = print_op(module_of(elements(np.arange(100, dtype="i4")))).replace("100x", "101x")
    with pytest.raises(CompileError, match="has 400 bytes, but tensor<101xi32> has 404"):
        parse_module(text)


def test_only_large_elements_that_differ_are_elided():
    arrays = np.arange(3), np.arange(4), np.arange(100), np.zeros(100)
    text = print_op(module_of(*map(elements, arrays)), elide_larger_than=3)
    assert ["__elided__" in line for line in text.split("\n")[1:5]] == [False, True, True, False]
    assert "dialect_resources" not in text


NAMED = """module attributes {irkit.keep_node_names} {
  %true = arith.constant true
  loop.if %true {
    cf.assert %true, "inherits"
  } loc("branch")
}
"""


def test_an_op_takes_its_parents_node_names_and_keeps_its_own_place():
    module = parse_module(NAMED)
    location = module.walk()[3].location
    assert (location.nodes, location.position.line) == (("branch",), 4)
    assert print_op(module) == NAMED


def test_debug_info_is_stable_through_the_text():
    text = print_op(parse_module(NAMED), debug_info=True)
    assert print_op(parse_module(text), debug_info=True) == text


def test_a_function_does_not_reuse_a_name_from_around_it():
    text = "%a = arith.constant 1 : i8\nfunc.func @f() {\n%a = arith.constant 1 : i8\nreturn\n}"
    assert "%c1_i8_0 = " in print_op(parse_module(text))


def test_an_alias_inside_a_dialects_type_is_written_out():
    text = '!row = vector<4xf32>\nfunc.func private @f(!other.box<!row, "!row">)'
    assert '!other.box<vector<4xf32>, "!row">' in print_op(parse_module(text))
