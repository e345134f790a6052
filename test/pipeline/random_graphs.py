"""Seeded random TensorFlow graphs, with awkward sizes and shared intermediate results."""

import numpy as np
import tensorflow as tf

SIZES = [1, 2, 3, 5, 7, 8, 13, 16, 19, 33]
LAYERS = []


def layer(minimum_rank=1, rank=None):
    def register(build):
        LAYERS.append(
            (lambda x: len(x.shape) == rank if rank else len(x.shape) >= minimum_rank, build)
        )
        return build

    return register


class Choices:
    def __init__(self, seed, sizes):
        self.rng, self.sizes = np.random.default_rng(seed), sizes
        self.earlier, self.dilations = [], [1, 2]

    def pick(self, options):
        return options[self.rng.integers(len(options))]

    def size(self):
        return self.pick(self.sizes)

    def axis(self, x):
        return self.pick(range(len(x.shape)))

    def array(self, *shape, scale=1.0):
        return (self.rng.standard_normal(shape) * scale).astype(np.float32)

    def weights(self, *shape):
        """A constant, or now and then one that the compiler cannot know."""
        weights = tf.constant(self.array(*shape, scale=np.prod(shape[:-1]) ** -0.5))
        if self.pick([True, False, False]):
            return weights * tf.tanh(tf.reduce_max(self.earlier[0]) + 2)
        return weights

    def window(self, x):
        """A size, stride and padding that leave at least one result."""
        size, stride = self.pick([1, 2, 3, 3, 5]), self.pick([1, 1, 2, 3])
        fits = size <= min(x.shape[1:3])
        return size, stride, self.pick(["SAME", "VALID"]) if fits else "SAME"


@layer(rank=4)
@layer(rank=4)
def convolution(x, c):
    size, stride, padding = c.window(x)
    dilation = c.pick(c.dilations) if stride == 1 and padding == "SAME" else 1
    w = c.weights(size, size, x.shape[-1], c.size())
    return tf.nn.conv2d(x, w, stride, padding, dilations=dilation)


@layer(rank=4)
def depthwise(x, c):
    size, stride, padding = c.window(x)
    w = c.weights(size, size, x.shape[-1], c.pick([1, 1, 2]))
    return tf.nn.depthwise_conv2d(x, w, [1, stride, stride, 1], padding)


@layer(rank=4)
def pool(x, c):
    return c.pick([tf.nn.max_pool2d, tf.nn.avg_pool2d])(x, *c.window(x))


@layer(minimum_rank=2)
def dense(x, c):
    if c.pick([True, False]):
        return tf.matmul(x, c.weights(x.shape[-1], c.size()))
    return tf.matmul(x, c.weights(c.size(), x.shape[-1]), transpose_b=True)


@layer(minimum_rank=2)
def gram_matrix(x, c):
    first = c.pick([True, False])
    return tf.matmul(x, tf.tanh(x), first, not first) / x.shape[-2 if first else -1]


@layer()
def scale_and_bias(x, c):
    return x * c.array(x.shape[-1]) + c.array(x.shape[-1])


@layer(minimum_rank=0)
def activation(x, c):
    return c.pick([tf.nn.relu, tf.nn.relu6, tf.tanh, tf.sigmoid, tf.nn.gelu, tf.nn.silu])(x)


@layer(minimum_rank=0)
def residual(x, c):
    def fits(y):
        pairs = zip(y.shape[::-1], x.shape[::-1], strict=False)
        return all(a == b or a == 1 for a, b in pairs)

    return c.pick([tf.add, tf.subtract, tf.maximum])(x, c.pick([y for y in c.earlier if fits(y)]))


@layer()
def softmax(x, c):
    return c.pick([tf.nn.softmax, tf.nn.log_softmax])(x, c.pick([-1, -1, c.axis(x)]))


@layer()
def layer_norm(x, c):
    mean, variance = tf.nn.moments(x, [c.pick([-1, -1, c.axis(x)])], keepdims=True)
    return (x - mean) * tf.math.rsqrt(variance + 0.1) * c.array(x.shape[-1])


@layer()
def reduction(x, c):
    reduce = c.pick([tf.reduce_mean, tf.reduce_max, tf.reduce_min])
    return reduce(x, sorted({c.axis(x), c.axis(x)}), keepdims=c.pick([True, True, False]))


@layer(minimum_rank=2)
def transpose(x, c):
    return tf.transpose(x, c.rng.permutation(len(x.shape)))


@layer()
def reshape(x, c):
    shape, left = [], x.shape.num_elements()
    for _ in range(c.pick([1, 2, 3, 3])):
        shape.append(c.pick([n for n in range(1, 65) if left % n == 0]))
        left //= shape[-1]
    return tf.reshape(x, [left, *shape])


@layer()
def strided_slice(x, c):
    box = [slice(None)] * len(x.shape)
    axis = c.axis(x)
    box[axis] = slice(c.pick(range(x.shape[axis])), None, c.pick([1, 1, 2, -1]))
    return x[tuple(box)]


@layer()
def pad(x, c):
    margins = c.rng.integers(0, 3, (len(x.shape), 2)) * c.rng.integers(0, 2, (len(x.shape), 1))
    return tf.pad(x, margins, constant_values=c.pick([0.0, 1.5]))


@layer()
def concat(x, c):
    return tf.concat(
        [c.pick([x, -x]), c.pick([y for y in c.earlier if y.shape == x.shape])], c.axis(x)
    )


@layer()
def gather(x, c):
    axis = c.axis(x)
    return tf.gather(x, c.rng.integers(0, x.shape[axis], c.size()), axis=axis)


def random_graph(seed, sizes=SIZES, max_elements=3000, with_gradient=False):
    """Return a concrete function and its one input."""
    c = Choices(seed, sizes)
    if with_gradient:
        c.dilations = [1]  # TensorFlow has no CPU kernel for the gradient of the others
    shape = [max_elements + 1]
    while np.prod(shape) > max_elements:
        shape = [c.size() for _ in range(c.pick([2, 3, 4, 4, 4]))]

    def build(x):
        c.earlier.append(x)
        for _ in range(c.pick(range(3, 9))):
            y = c.pick([build for accepts, build in LAYERS if accepts(x)])(x, c)
            if y.shape.num_elements() <= max_elements:
                c.earlier.append(x := y)
        if with_gradient:
            return x, tf.convert_to_tensor(tf.gradients(tf.sin(x), c.earlier[0])[0])
        return (x, c.pick(c.earlier)) if c.pick([True, False, False]) else (x,)

    function = tf.function(build, autograph=False).get_concrete_function(tf.TensorSpec(shape))
    return function, c.array(*shape)
