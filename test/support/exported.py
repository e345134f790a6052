"""Exporting models with irkit-compile, and building and running programs on them."""

import subprocess
from pathlib import Path

import numpy as np

import irkit
from irkit.api.comparison import difference
from irkit.cli.compile import main

PROGRAMS = Path(__file__).parents[1] / "deploy" / "programs"
STRICT = "-Wall -Wextra -Werror"


def export(model, folder, *flags):
    """`model` is a path, or the name of one of the PROGRAMS."""
    path = model if isinstance(model, Path) else PROGRAMS / f"{model}.mlir"
    assert main([str(path), "-o", str(folder), *flags]) == 0
    return folder


def shell(command, folder):
    """The output of a command, which must succeed."""
    done = subprocess.run(command, shell=True, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def assert_example_is_right(model, folder, inputs, command="./model_example"):
    expected = irkit.compile(model, target="interpreter")(*inputs)
    expected = expected if isinstance(expected, tuple) else (expected,)
    paths = [folder / f"{position}.npy" for position in range(len(inputs) + len(expected))]
    for path, array in zip(paths, inputs, strict=False):
        np.save(path, array)
    shell(" ".join([command, *(path.name for path in paths)]), folder)
    for path, want in zip(paths[len(inputs) :], expected, strict=True):
        found = difference(np.load(path), want)
        assert found.is_acceptable, found


def network(folder, seed=0):
    """A convolution, a dense layer and a softmax, with remainders at every vector width."""
    rng = np.random.default_rng(seed)

    def weights(*shape):
        data = (rng.standard_normal(shape) / 8).astype("<f4").tobytes().hex()
        type = f"tensor<{'x'.join(map(str, shape))}xf32>"
        return f'"tf.Const"() {{value = dense<"0x{data}"> : {type}}} : () -> {type}'

    path = folder / f"network{seed}.mlir"
    path.write_text(f"""
      !image = tensor<2x15x15x21xf32>
      !logits = tensor<2x15x15x37xf32>
      func.func @main(%x: tensor<2x15x15x3xf32>) -> !logits {{
        %filter = {weights(3, 3, 3, 21)}
        %matrix = {weights(21, 37)}
        %0 = "tf.Conv2D"(%x, %filter) {{padding = "SAME", strides = [1, 1, 1, 1]}}
            : (tensor<2x15x15x3xf32>, tensor<3x3x3x21xf32>) -> !image
        %1 = "tf.Tanh"(%0) : (!image) -> !image
        %2 = "tf.BatchMatMulV2"(%1, %matrix) : (!image, tensor<21x37xf32>) -> !logits
        %3 = "tf.Softmax"(%2) : (!logits) -> !logits
        return %3 : !logits
      }}""")
    return path


NETWORK_INPUT = np.random.default_rng(1).standard_normal((2, 15, 15, 3), np.float32)
