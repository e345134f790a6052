"""Trains a small ResNet with momentum SGD in a graph of TensorFlow 1, through `irkit.Session`.

The same graph is trained by TensorFlow's own session, which also resumes from a checkpoint that
irkit saved midway. The three must give the same losses. Then a step races against XLA's.
"""

import argparse
import sys
import tempfile

import numpy as np

import irkit
from irkit.frontend import load_tensorflow
from irkit.testing import median_seconds

tf = load_tensorflow()  # `import tensorflow`, without its start-up messages
v1 = tf.compat.v1

CLASSES = 10


class Convolution:
    """With batch normalization."""

    def __init__(self, rng, size, inputs, outputs, stride=1):
        spread = np.sqrt(2 / (size * size * inputs))
        self.filter = tf.Variable(np.float32(rng.normal(0, spread, (size, size, inputs, outputs))))
        self.scale, self.offset = tf.Variable(tf.ones(outputs)), tf.Variable(tf.zeros(outputs))
        self.stride = stride

    def __call__(self, x):
        y = tf.nn.conv2d(x, self.filter, self.stride, "SAME")
        return v1.nn.fused_batch_norm(y, self.scale, self.offset)[0]


class Block:
    def __init__(self, rng, inputs, outputs):
        stride = 1 if inputs == outputs else 2
        self.first = Convolution(rng, 3, inputs, outputs, stride)
        self.second = Convolution(rng, 3, outputs, outputs)
        self.shortcut = tf.identity if stride == 1 else Convolution(rng, 1, inputs, outputs, stride)

    def __call__(self, x):
        return tf.nn.relu(self.second(tf.nn.relu(self.first(x))) + self.shortcut(x))


class ResNet:
    def __init__(self, widths):
        rng = np.random.default_rng(0)
        self.stem = Convolution(rng, 3, 3, widths[0])
        self.blocks = [
            Block(rng, *pair) for pair in zip([widths[0], *widths], widths, strict=False)
        ]
        self.head = tf.Variable(np.float32(rng.normal(0, 0.1, (widths[-1], CLASSES))))
        self.variables = v1.trainable_variables()
        self.optimizer = v1.train.MomentumOptimizer(0.01, momentum=0.9)

    def train(self, images, labels):
        """The loss, once the variables have taken a step."""
        x = tf.nn.relu(self.stem(images))
        for block in self.blocks:
            x = block(x)
        logits = tf.reduce_mean(x, [1, 2]) @ self.head
        loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits))
        with tf.control_dependencies([self.optimizer.minimize(loss, var_list=self.variables)]):
            return tf.identity(loss)


def make_batches(count, batch, size):
    """Noise in a color that tells the class, so that there is something to learn."""
    rng = np.random.default_rng(1)
    colors, labels = rng.normal(size=(CLASSES, 1, 1, 3)), rng.integers(0, CLASSES, (count, batch))
    images = colors[labels] + rng.normal(size=(count, batch, size, size, 3))
    return list(zip(np.float32(images), np.int32(labels), strict=True))


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=10)
    parser.add_argument("--batch", type=int, default=32)
    parser.add_argument("--size", type=int, default=32, help="the height and width of an image")
    parser.add_argument("--widths", type=int, nargs="+", default=[16, 32, 64], help="of the blocks")
    parser.add_argument("--no-race", action="store_true", help="do not time a step")
    flags = parser.parse_args(arguments)
    batches, half = make_batches(flags.steps, flags.batch, flags.size), flags.steps // 2

    with tf.Graph().as_default(), tempfile.TemporaryDirectory() as folder:
        inputs = [v1.placeholder(array.dtype, array.shape) for array in batches[0]]
        model = ResNet(flags.widths)
        loss, saver = model.train(*inputs), v1.train.Saver()

        def train(session, batches, loss=loss):
            return [session.run(loss, dict(zip(inputs, each, strict=True))) for each in batches]

        ours, theirs = irkit.Session(), v1.Session()  # this is all that differs
        for session in ours, theirs:
            session.run(v1.global_variables_initializer())
        expected, losses = train(theirs, batches), train(ours, batches[:half])
        checkpoint = saver.save(ours, f"{folder}/resnet")
        losses += train(ours, batches[half:])
        saver.restore(theirs, checkpoint)
        resumed = train(theirs, batches[half:])

        print("step  TensorFlow       irkit     resumed")
        for step, row in enumerate(zip(expected, losses, [None] * half + resumed, strict=True)):
            print(f"{step:4}" + "".join(f"{each:12.6f}" for each in row if each is not None))
        report = irkit.testing.Report.of([*losses, *resumed], [*expected, *expected[half:]])
        print("The losses", "agree." if report.is_acceptable else f"differ:\n{report}")
        if not flags.no_race:
            under_xla = tf.function(model.train, jit_compile=True)(*inputs)
            xla = median_seconds(lambda: train(theirs, batches[:1], under_xla), 3)
            compiled = median_seconds(lambda: train(ours, batches[:1]), 3)
            print(f"XLA   {1e3 * xla:7.2f} ms a step")
            print(f"irkit {1e3 * compiled:7.2f} ms a step ({xla / compiled:.2f} times as fast)")
    return 0 if report.is_acceptable else 1


if __name__ == "__main__":
    sys.exit(main())
