"""Hand-written kernels and their host code, on the emulator and on a GPU if there is one."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from cuda_code import LOWERED, emulated, program

import irkit
from irkit.codegen.cuda import emit_cuda
from irkit.syntax import parse_module, print_op


def whole_numbers(*shape, dtype=np.float32, seed=0):
    """Sums and products of these are exact in any order."""
    return np.random.default_rng(seed).integers(-8, 8, shape).astype(dtype)


def test_kernels_share_the_arena_and_read_weights(build):
    x = whole_numbers(3, 256)
    (y,) = build(program("row_sums"))([x])
    np.testing.assert_array_equal(y, x.sum(1) * np.float32([1, 2, -0.5]), strict=True)


def test_threads_may_call_at_once(build):
    function = build(program("row_sums"))
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda n: function([np.full((3, 256), n, "f")])[0], range(40))
    assert [y[0] for y in results] == [256 * n for n in range(40)]


def test_tensor_cores_and_large_shared_memory(build):
    a, b = (whole_numbers(16, 16, dtype=np.float16, seed=seed) for seed in (0, 1))
    (c,) = build(program("tensor_cores"))([a, b])
    np.testing.assert_array_equal(c, a.astype("f") @ b.astype("f").T, strict=True)


def test_the_matrices_of_the_gpu_dialect(build):
    a, b, c = (whole_numbers(16, 32, dtype=np.float16, seed=seed) for seed in range(3))
    wide, narrow = build(program("matrices"))([a, b, c])
    a, b, c = (each.astype("f") for each in (a, b, c))
    np.testing.assert_array_equal(wide, a @ b.T + 0.5, strict=True)
    np.testing.assert_array_equal(narrow.T, a[:, :16] @ b[:, 16:] + c[:, :16])


@pytest.mark.parametrize(("start", "steps"), [(0, 3), (3, 1), (-1, 0)])
def test_the_host_loops_on_what_the_device_computes(build, start, steps):
    count, sevens = build(program("chase"))([np.int64([2, -1, 1, 3]), start])
    assert count == steps
    np.testing.assert_array_equal(sevens, np.full((steps, 2), 7, np.float32), strict=True)


def test_a_failed_check_stops_a_host_loop(build):
    chase = build(program("chase"))
    with pytest.raises(irkit.ExecutionError, match=r"^link out of range \(at node 'model/chase'\)"):
        chase([np.int64([1, 99]), 0])
    assert chase([np.int64([1, -1]), 0])[0] == 2


def test_after_a_failed_check_no_thread_and_no_kernel_uses_the_index(build):
    gather, x = build(program("gather")), np.arange(8, dtype=np.float32)
    counts = np.zeros(8, np.int32)
    with pytest.raises(irkit.ExecutionError) as failure:
        gather([x, np.int64([3, 2**30, *[1] * 40]), counts])
    assert str(failure.value) == "index \"out\" of range */ (at node 'model/gather')"
    assert gather([x, np.int64([3, 7, 7]), counts])[0].tolist() == [7, 7, 3]
    assert counts.tolist() == [0, 0, 0, 1, 0, 0, 0, 2]


def test_an_empty_grid_is_skipped(build):
    (y,) = build(program("gather"))([np.zeros(8, "f"), np.int64([]), np.zeros(8, np.int32)])
    assert y.shape == (0,)


def test_a_launch_that_cuda_refuses_is_an_error():
    gather = emulated(program("gather"))
    with pytest.raises(irkit.ExecutionError, match=r"a block of \(1025, 1, 1\)"):
        gather([np.zeros(8, "f"), np.zeros(1025, np.int64), np.zeros(8, np.int32)])


def test_timing_repeats_a_call_whose_results_are_allocated(build):
    assert build(program("chase")).time([np.int64([1, -1]), 0], calls=3) > 0


@pytest.mark.parametrize("name", LOWERED)
def test_printing_and_parsing_does_not_change_the_cuda(name):
    again = parse_module(print_op(module := program(name), debug_info=True), "again")
    assert emit_cuda(again).text == emit_cuda(module).text
