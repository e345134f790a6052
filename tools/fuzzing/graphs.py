"""Random TensorFlow graphs of any float type, with several arguments and results."""

import math
from dataclasses import dataclass

import numpy as np
import tensorflow as tf
from pipeline import random_graphs

from fuzzing.layers import LAYERS


@dataclass(frozen=True)
class Scale:
    sizes: tuple[int, ...]
    max_elements: int


SMALL = Scale((1, 1, 2, 3, 4, 5, 7, 8, 13, 16, 19, 33), 3_000)
# From about here on, kernels get threads, blocks, Winograd's algorithm and split reductions.
LARGE = Scale((1, 2, 3, 7, 12, 16, 24, 31, 32, 49, 64, 72, 100, 129), 120_000)

LONG_SIZES = (257, 1024, 1031, 4096, 5000, 20_011, 36_000)


@dataclass(frozen=True)
class Graph:
    definition: tf.compat.v1.GraphDef
    arguments: dict[str, np.ndarray]
    results: list[str]
    layers: list[str]

    def run(self) -> list[np.ndarray]:
        config = tf.compat.v1.ConfigProto(
            intra_op_parallelism_threads=1, inter_op_parallelism_threads=1
        )
        config.graph_options.rewrite_options.disable_meta_optimizer = True  # it changes edge cases
        with tf.Graph().as_default(), tf.compat.v1.Session(config=config) as session:
            tf.import_graph_def(self.definition, name="")
            return [np.asarray(each) for each in session.run(self.results, self.arguments)]


class Choices(random_graphs.Choices):
    """Numbers are rounded to `dtype`, and computed with in `working_type`."""

    def __init__(self, seed, scale, dtype, working_type):
        super().__init__(seed, scale.sizes)
        self.max_elements, self.dtype, self.working_type = scale.max_elements, dtype, working_type
        self.graph, self.arguments, self.results, self.layers = tf.Graph(), {}, [], []
        self.has_empty_batch = self.chance(0.08)

    def chance(self, probability):
        return self.rng.random() < probability

    def array(self, *shape, scale=1.0):
        return super().array(*shape, scale=scale).astype(self.dtype).astype(self.working_type)

    def argument(self, array):
        with self.graph.as_default():  # also from inside a loop
            placeholder = tf.compat.v1.placeholder(array.dtype, array.shape, "x")
        self.arguments[placeholder.name] = np.asarray(array)
        return placeholder

    def weights(self, *shape):
        array = self.array(*shape, scale=math.prod(shape[:-1]) ** -0.5)
        return self.argument(array) if self.chance(0.25) else tf.constant(array)

    def like(self, x):
        """Another tensor of the same shape: one that is already in use, or a new argument."""
        alike = [y for y in self.earlier if y.shape == x.shape and y is not x]
        return (
            self.pick(alike) if alike and self.chance(0.6) else self.argument(self.array(*x.shape))
        )

    def first_shape(self):
        while True:
            shape = [self.size() for _ in range(self.pick([1, 2, 2, 3, 3, 4, 4, 4]))]
            if len(shape) < 3 and self.chance(0.5):
                shape[self.pick(range(len(shape)))] = self.pick(LONG_SIZES)
            if self.max_elements // 50 <= math.prod(shape) <= self.max_elements:
                return [0, *shape[1:]] if self.has_empty_batch else shape

    def layer(self, x):
        """What a random layer makes of `x`, unless that is too large."""
        layers = self.pick([LAYERS, random_graphs.LAYERS]) if x.shape.rank else random_graphs.LAYERS
        build = self.pick([build for accepts, build in layers if accepts(x)])
        self.layers.append(f"{build.__name__}{x.shape.as_list()}")
        y = build(x, self)
        return y if y.shape.num_elements() <= self.max_elements else x


def random_graph(seed, scale, dtype=np.float32, working_type=None) -> Graph | None:
    """None if TensorFlow cannot build it. The choices do not depend on the types."""
    c = Choices(seed, scale, dtype, working_type or dtype)
    with c.graph.as_default():
        try:
            results = [tf.identity(each, "y").name for each in _results(c)]
        except (LookupError, NotImplementedError):  # an op has no gradient
            return None
        except (ArithmeticError, ValueError):  # many layers pick among the elements
            if c.has_empty_batch:
                return None
            raise
    return Graph(c.graph.as_graph_def(), c.arguments, results, c.layers)


def _results(c: Choices) -> list[tf.Tensor]:
    if with_gradients := c.chance(0.25):
        c.dilations = [1]  # TensorFlow has no CPU kernel for the gradient of the others
    c.earlier.append(x := c.argument(c.array(*c.first_shape())))
    for _ in range(c.pick([1, 2, 2, 3] if with_gradients else [2, 3, 4, 5, 6])):
        c.earlier.append(x := c.layer(c.pick(c.earlier) if c.chance(0.1) else x))
    results = [x, *c.results, *(y for y in c.earlier[:-1] if c.chance(0.15))]
    if with_gradients:
        c.layers.append("gradients")
        arguments = map(c.graph.get_tensor_by_name, c.arguments)
        gradients = tf.gradients(x * tf.tanh(x), [y for y in arguments if y.dtype.is_floating])
        results += [tf.convert_to_tensor(each) for each in gradients if each is not None]
    return results
