"""Trains a Keras model with Adam under `model.fit`, with `irkit.jit` on its train step.

The same model is trained by plain TensorFlow, which also resumes from a file that was saved midway.
The three must give the same losses. Then a step races against XLA's.
"""

import argparse
import sys
import tempfile

import numpy as np

import irkit
from irkit.frontend import load_tensorflow
from irkit.testing import median_seconds

tf = load_tensorflow()  # `import tensorflow`, without its start-up messages
keras = tf.keras

CLASSES = 10


def make_model(size, widths, jit_compile=False):
    keras.utils.set_random_seed(0)
    model = keras.Sequential([keras.Input((size, size, 1))])
    for width in widths:
        model.add(keras.layers.Conv2D(width, 3, padding="same", use_bias=False))
        model.add(keras.layers.BatchNormalization())
        model.add(keras.layers.ReLU())
        model.add(keras.layers.AveragePooling2D(2))
    model.add(keras.layers.Flatten())
    model.add(keras.layers.Dense(4 * widths[-1], "relu"))
    model.add(keras.layers.Dense(CLASSES))
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    model.compile(keras.optimizers.Adam(1e-4), loss, jit_compile=jit_compile)
    return model


def make_batches(count, batch, size):
    """Noise on a faint pattern that tells the class, so that there is something to learn."""
    rng = np.random.default_rng(1)
    patterns = rng.normal(0, 0.5, (CLASSES, size, size, 1))
    labels = rng.integers(0, CLASSES, (count, batch))
    images = patterns[labels] + rng.normal(size=(count, batch, size, size, 1))
    return tf.data.Dataset.from_tensor_slices((np.float32(images), np.int32(labels)))


def train(model, batches):
    """Each batch is an epoch, so that Keras reports its loss and not a running mean."""
    steps = {"epochs": len(batches), "steps_per_epoch": 1}
    return model.fit(batches, **steps, shuffle=False, verbose=0).history["loss"]


def step_seconds(model, batches):
    forever = iter(batches.repeat())
    return median_seconds(lambda: model.train_function(forever), 3)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=10)
    parser.add_argument("--batch", type=int, default=64)
    parser.add_argument("--size", type=int, default=28, help="the height and width of an image")
    parser.add_argument("--widths", type=int, nargs="+", default=[32, 64], help="of the layers")
    parser.add_argument("--no-race", action="store_true", help="do not time a step")
    flags = parser.parse_args(arguments)
    batches, half = make_batches(flags.steps, flags.batch, flags.size), flags.steps // 2

    ours, theirs = (make_model(flags.size, flags.widths) for _ in range(2))
    ours.train_step = irkit.jit(ours.train_step)  # this is all that differs
    expected, losses = train(theirs, batches), train(ours, batches.take(half))
    with tempfile.TemporaryDirectory() as folder:
        ours.save_weights(checkpoint := f"{folder}/model.weights.h5")  # with Adam's state
        theirs.load_weights(checkpoint)
    losses += train(ours, batches.skip(half))
    resumed = train(theirs, batches.skip(half))

    print("step  TensorFlow       irkit     resumed")
    for step, row in enumerate(zip(expected, losses, [None] * half + resumed, strict=True)):
        print(f"{step:4}" + "".join(f"{each:12.6f}" for each in row if each is not None))
    got, want = np.float32([*losses, *resumed]), np.float32([*expected, *expected[half:]])
    report = irkit.testing.Report.of(list(got), list(want))
    print("The losses", "agree." if report.is_acceptable else f"differ:\n{report}")
    if not flags.no_race:
        under_xla = make_model(flags.size, flags.widths, jit_compile=True)
        train(under_xla, batches.take(1))
        xla, compiled = step_seconds(under_xla, batches), step_seconds(ours, batches)
        print(f"XLA   {1e3 * xla:7.2f} ms a step")
        print(f"irkit {1e3 * compiled:7.2f} ms a step ({xla / compiled:.2f} times as fast)")
    return 0 if report.is_acceptable else 1


if __name__ == "__main__":
    sys.exit(main())
