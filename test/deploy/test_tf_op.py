"""Functions as ops of TensorFlow. A process can load an op only once, so each has its own name."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from exported import PROGRAMS, export

from irkit.cli.compile import main

tf = pytest.importorskip("tensorflow")

SHIFT_CONV = Path(__file__).parents[2] / "examples" / "shift_convolution" / "shift_conv.mlir"
SHIFTS = np.int32([[0, 0], [1, -1], [-2, 0], [0, 3], [9, 0]])


def load(model, folder, name, *flags):
    export(model, folder, "--emit=tf-op", f"--name={name}", *flags)
    return runpy.run_path(str(folder / f"{name}.py"))[name]


@pytest.fixture(scope="module")
def shift_conv(tmp_path_factory):
    functions = "--function=shift_conv", "--gradient=shift_conv_gradient"
    return load(SHIFT_CONV, tmp_path_factory.mktemp("op"), "shift_conv", *functions)


def reference(x, shifts, filter):
    """Shifting is a depthwise convolution whose filters have a single one."""
    reach = int(np.abs(shifts).max())
    taps = np.zeros((2 * reach + 1, 2 * reach + 1, len(shifts), 1), np.float32)
    taps[shifts[:, 0] + reach, shifts[:, 1] + reach, range(len(shifts))] = 1
    return tf.nn.separable_conv2d(x, taps, filter[None, None], [1, 1, 1, 1], "SAME")


def arguments(batch=2, features=19):
    rng = np.random.default_rng(0)
    x, filter = (rng.standard_normal(s, np.float32) for s in ((batch, 6, 7, 5), (5, features)))
    return tf.constant(x), SHIFTS, tf.constant(filter)


def with_gradients(function, x, shifts, filter):
    with tf.GradientTape() as tape:
        tape.watch([x, filter])
        y = function(x, shifts, filter)
        loss = tf.reduce_sum(tf.sin(y))
    return y, *tape.gradient(loss, [x, filter])


def assert_agree(function, *given):
    pairs = zip(with_gradients(function, *given), with_gradients(reference, *given), strict=True)
    for got, want in pairs:
        np.testing.assert_allclose(got.numpy(), want.numpy(), rtol=1e-4, atol=1e-4, strict=True)


@pytest.mark.parametrize(("batch", "features"), [(2, 19), (1, 1), (3, 70)])
def test_the_result_and_the_gradients_are_tensorflows(shift_conv, batch, features):
    assert_agree(shift_conv, *arguments(batch, features))


def test_an_empty_batch_has_a_gradient_of_zeros(shift_conv):
    y, dx, dfilter = with_gradients(shift_conv, *arguments(batch=0))
    assert (y.shape, dx.shape) == ((0, 6, 7, 19), (0, 6, 7, 5))
    np.testing.assert_array_equal(dfilter, np.zeros((5, 19)))


def test_it_trains_inside_a_saved_model(shift_conv, tmp_path):
    specs = tf.TensorSpec([None] * 4), tf.TensorSpec([5, 2], tf.int32), tf.TensorSpec([5, None])
    module = tf.Module()
    module.layer = tf.function(lambda *given: shift_conv(*given), specs, autograph=False)
    tf.saved_model.save(module, tmp_path)
    assert_agree(tf.saved_model.load(tmp_path).layer, *arguments())


def traced(function, *specs):
    return tf.function(function).get_concrete_function(*specs).structured_outputs


def test_the_graph_learns_shapes_and_refuses_wrong_ones(shift_conv):
    image, filter = tf.TensorSpec([None, 6, 7, 5]), tf.TensorSpec([5, 19])
    shifts = tf.TensorSpec(None, tf.int32)
    assert traced(shift_conv, image, shifts, filter).shape == [None, 6, 7, 19]
    assert traced(shift_conv, tf.TensorSpec(None), shifts, filter).shape == [None, None, None, 19]
    with pytest.raises(ValueError, match="must be rank 4 but is rank 2"):
        traced(shift_conv, filter, shifts, filter)
    with pytest.raises(ValueError, match="axis 1 of input 1 must have size 2, but has 3"):
        traced(shift_conv, image, tf.TensorSpec([5, 3], tf.int32), filter)


def test_failures_at_run_time_are_tensorflows_errors(shift_conv):
    x, shifts, filter = arguments()
    with pytest.raises(tf.errors.InvalidArgumentError, match="a row for each channel of x"):
        shift_conv(x, shifts[:2], filter)
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"must be f32\[\?, \?, \?, \?\]"):
        shift_conv(tf.reshape(x, [1, 1, 1, *x.shape]), shifts, filter)


def test_an_imported_model_with_weights_and_derived_sizes(tmp_path):
    module = tf.Module()
    module.filter = tf.Variable(np.random.default_rng(0).standard_normal((3, 2, 4), np.float32))
    model = tf.function(
        lambda x: tf.nn.conv1d(x, module.filter, 2, "SAME"),
        [tf.TensorSpec([1, None, 2])],
        autograph=False,
    )
    tf.saved_model.save(module, tmp_path / "saved", signatures=model)
    op, x = load(tmp_path / "saved", tmp_path, "conv_1d_twice2"), tf.random.normal([1, 9, 2])
    np.testing.assert_allclose(op(x), model(x), atol=1e-5)
    assert traced(op, tf.TensorSpec([1, 9, 2])).shape == [1, 5, 4]


def test_another_signature_is_the_gradient_and_is_matched_by_keys(tmp_path, capsys):
    def signature(function, *keys):
        return tf.function(function, [tf.TensorSpec([], name=key) for key in keys], autograph=False)

    signatures = {
        "forward": signature(lambda x, w: x * x * w, "x", "w"),
        "backward": signature(lambda x, w, d: {"x": 2 * x * w * d, "w": x * x * d}, "x", "w", "d"),
        "unnamed": signature(lambda x, w, d: (2 * x * w * d, x * x * d), "x", "w", "d"),
    }
    tf.saved_model.save(tf.Module(), saved := tmp_path / "saved", signatures)
    flags = "--function=forward", "--tf-input-arrays=x,w"
    op = load(saved, tmp_path, "scaled_square", *flags, "--gradient=backward")
    with tf.GradientTape() as tape:
        tape.watch(given := [tf.constant(3.0), tf.constant(5.0)])
        scaled = 10 * op(*given)
    assert [each.numpy() for each in tape.gradient(scaled, given)] == [300, 90]
    assert main([str(saved), "-o", str(tmp_path), "--emit=tf-op", *flags, "--gradient=unnamed"])
    assert "the gradient's outputs must have the keys ['x', 'w']" in capsys.readouterr().err


def test_the_script_that_made_a_model_is_not_overwritten(tmp_path, capsys):
    (tmp_path / "model.py").write_text("import keras\n")
    export("positives", tmp_path, "--emit=tf-op")
    assert (tmp_path / "model.py").read_text() == "import keras\n"
    assert "warning: kept" in capsys.readouterr().err


def test_every_kind_of_element_passes(tmp_path):
    op = load("odd_names", tmp_path, "odd_names")
    results = op(
        np.float16([2, 3]), np.complex64([1j, 2]), True, np.uint8([7, 8]), np.zeros((0, 2))
    )
    assert [each.numpy().tolist() for each in results] == [[4, 9], [-1, 4], False, [3, 1], []]


@pytest.mark.parametrize(
    ("program", "flag", "message"),
    [
        ("counter", "--name=counter", "cannot change 'total'"),
        ("positives", "--name=relu", "already has an op Relu"),
        ("positives", "--name=lambda", "could not import a module named 'lambda'"),
        ("positives", "--gradient=main", "must take the op's inputs and then the gradients"),
    ],
)
def test_what_cannot_be_an_op_is_refused(tmp_path, capsys, program, flag, message):
    model = str(PROGRAMS / f"{program}.mlir")
    assert main([model, "-o", str(tmp_path), "--emit=tf-op", flag]) == 1
    assert message in capsys.readouterr().err
