"""The workloads of `benchmark.py`. Each gives a TensorFlow function and its seeded inputs."""

import functools
import itertools
import math

import numpy as np
import tensorflow as tf


def _normal(rng, *shape, scale=1.0):
    return (rng.standard_normal(shape) * scale).astype(np.float32)


def _normalized(x, gain, bias):
    mean, variance = tf.nn.moments(x, [-1], keepdims=True)
    return (x - mean) * tf.math.rsqrt(variance + 1e-5) * gain + bias


def _gelu(x):
    """`tf.nn.gelu` traces to Erfc, which ONNX lacks."""
    return 0.5 * x * (1 + tf.math.erf(x * 2**-0.5))


def _weights(rng, *shape):
    return _normal(rng, *shape, scale=math.prod(shape[:-1]) ** -0.5)


def _gemm(m, n, k, transposed, rng):
    a = _normal(rng, *((k, m) if transposed == "a" else (m, k)))
    b = _normal(rng, *((n, k) if transposed == "b" else (k, n)))
    return lambda a, b: tf.matmul(a, b, transposed == "a", transposed == "b"), [a, b]


def _convolution(batch, side, channels, filters, window, stride, rng):
    weights = tf.constant(_weights(rng, window, window, channels, filters))
    images = _normal(rng, batch, side, side, channels)
    return lambda x: tf.nn.conv2d(x, weights, stride, "SAME"), [images]


def bias_relu_grad(rng):
    def function(x, bias, dy):
        y = tf.nn.relu(tf.nn.bias_add(x, bias))
        return y, *tf.gradients(y, [x, bias], dy)

    return function, [_normal(rng, 2048, 1024), _normal(rng, 1024), _normal(rng, 2048, 1024)]


def gelu(rng):
    return lambda x, bias: _gelu(x + bias), [_normal(rng, 512, 3072), _normal(rng, 3072)]


def batch_norm_grad(rng):
    def function(x, gain, bias, dy):
        y, mean, variance = tf.compat.v1.nn.fused_batch_norm(x, gain, bias, epsilon=0.1)
        return y, mean, variance, *tf.gradients(y, [x, gain, bias], dy)

    images = 8, 224, 224, 3
    return function, [_normal(rng, *shape) for shape in (images, [3], [3], images)]


def max_pool_grad(rng):
    def function(x, dy):
        y = tf.nn.max_pool2d(x, 3, 2, "SAME")
        return y, *tf.gradients(y, x, dy)

    return function, [_normal(rng, 4, 112, 112, 64), _normal(rng, 4, 56, 56, 64)]


def adam_update(rng):
    def function(w, g, m, v):
        m, v = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g * g
        return w - 1e-3 * m / (tf.sqrt(v) + 1e-7), m, v

    w, g, m, v = (_normal(rng, 1 << 21) for _ in range(4))
    return function, [w, g, m, np.abs(v)]


def attention(rng):
    def function(query, key, value):
        return tf.nn.softmax(tf.matmul(query, key, transpose_b=True) * 64**-0.5) @ value

    return function, [_normal(rng, 1, 12, 512, 64) for _ in range(3)]


def layer_norm(rng):
    return _normalized, [_normal(rng, 2048, 768), _normal(rng, 768), _normal(rng, 768)]


def softmax(rng):
    return tf.nn.softmax, [_normal(rng, 4096, 512)]


def _application(name, rng):
    tf.keras.utils.set_random_seed(0)
    model = getattr(tf.keras.applications, name)(weights=None, classifier_activation=None)
    # With untrained statistics the logits are all but zero, and a wrong result would go unseen.
    for layer in model.layers:
        if isinstance(layer, tf.keras.layers.BatchNormalization):
            layer.momentum = 0.0
    model(_normal(rng, 4, 224, 224, 3), training=True)
    return functools.partial(model, training=False), [_normal(rng, 1, 224, 224, 3)]


def _encoder_layer(rng, tokens, width, heads):
    def dense(rows, columns):
        weights = tf.constant(_normal(rng, rows, columns, scale=rows**-0.5))
        bias = tf.constant(_normal(rng, columns, scale=0.1))
        return lambda x: x @ weights + bias

    query, key, value, output = (dense(width, width) for _ in range(4))
    up, down = dense(width, 4 * width), dense(4 * width, width)
    gain, bias = 1 + _normal(rng, width, scale=0.1), _normal(rng, width, scale=0.1)

    def by_head(x):
        return tf.transpose(tf.reshape(x, [-1, tokens, heads, width // heads]), [0, 2, 1, 3])

    def layer(x):
        scores = tf.matmul(by_head(query(x)), by_head(key(x)), transpose_b=True)
        context = tf.nn.softmax(scores * (width // heads) ** -0.5) @ by_head(value(x))
        merged = tf.reshape(tf.transpose(context, [0, 2, 1, 3]), [-1, tokens, width])
        x = _normalized(x + output(merged), gain, bias)
        return _normalized(x + down(_gelu(up(x))), gain, bias)

    return layer


def bert_encoder(rng):
    """Six layers of the size of BERT-base's, on 128 tokens."""
    embedding = tf.constant(_normal(rng, 4096, 768))
    layers = [_encoder_layer(rng, 128, 768, 12) for _ in range(6)]

    def encode(ids):
        return functools.reduce(lambda x, layer: layer(x), layers, tf.gather(embedding, ids))

    return encode, [rng.integers(0, 4096, (1, 128), dtype=np.int32)]


def lstm(rng):
    tf.keras.utils.set_random_seed(0)
    layer = tf.keras.layers.LSTM(256, return_sequences=True)
    layer.build((8, 100, 128))
    return layer, [_normal(rng, 8, 100, 128)]


def small_mlp(rng):
    a, b, c = (tf.constant(_weights(rng, *shape)) for shape in ((64, 128), (128, 128), (128, 10)))
    return lambda x: tf.nn.softmax(tf.nn.relu(tf.nn.relu(x @ a) @ b) @ c), [_normal(rng, 1, 64)]


def resnet_gradients(rng):
    """The loss and the weights' gradients of six residual blocks, on 32 images of 32 x 32."""
    shapes = [(3, 3, 3, 16), (64, 10)]
    for before, after in itertools.pairwise([16, 16, 16, 32, 32, 64, 64]):
        shapes += [(3, 3, before, after), (3, 3, after, after), (1, 1, before, after)]

    def convolved(x, weights, stride):
        y, channels = tf.nn.conv2d(x, weights, stride, "SAME"), weights.shape[-1]
        return tf.compat.v1.nn.fused_batch_norm(y, tf.ones(channels), tf.zeros(channels))[0]

    def function(images, labels, stem, head, *blocks):
        x = tf.nn.relu(convolved(images, stem, 1))
        for first, second, shortcut in zip(*(blocks[i::3] for i in range(3)), strict=True):
            stride = first.shape[3] // first.shape[2]
            y = convolved(tf.nn.relu(convolved(x, first, stride)), second, 1)
            x = tf.nn.relu(y + tf.nn.conv2d(x, shortcut, stride, "SAME"))
        logits = tf.reduce_mean(x, [1, 2]) @ head
        loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits))
        return loss, *tf.gradients(loss, [stem, head, *blocks])

    data = [_normal(rng, 32, 32, 32, 3), rng.integers(0, 10, 32, dtype=np.int32)]
    return function, [*data, *(_weights(rng, *shape) for shape in shapes)]


def _named(*workloads):
    return {workload.__name__: workload for workload in workloads}


# The sizes of the products and the convolutions are from DeepBench.
_GEMMS = [
    (1024, 1024, 1024, ""),
    (1760, 128, 1760, ""),
    (2560, 64, 2560, "a"),
    (35, 700, 2048, ""),
    (1760, 1024, 1760, "b"),
    (3072, 1, 1024, ""),
]
_CONVOLUTIONS = [
    (1, 224, 3, 64, 7, 2),
    (8, 56, 64, 64, 3, 1),
    (8, 14, 256, 256, 3, 1),
    (1, 7, 512, 512, 3, 1),
    (8, 28, 512, 128, 1, 1),
]
_APPLICATIONS = "ResNet50", "MobileNetV2", "EfficientNetB0"

GROUPS = {
    "gemm": {
        "gemm_{}x{}x{}_t{}".format(*sizes).removesuffix("_t"): functools.partial(_gemm, *sizes)
        for sizes in _GEMMS
    },
    "conv": {
        "conv_{}x{}x{}_{}_{}s{}".format(*sizes): functools.partial(_convolution, *sizes)
        for sizes in _CONVOLUTIONS
    },
    "fusion": _named(bias_relu_grad, layer_norm, softmax, gelu, batch_norm_grad)
    | _named(max_pool_grad, adam_update, attention),
    "model": {name.lower(): functools.partial(_application, name) for name in _APPLICATIONS}
    | _named(bert_encoder, lstm, small_mlp),
    "training": _named(resnet_gradients),
}
WORKLOADS = {name: workload for group in GROUPS.values() for name, workload in group.items()}
