"""The workloads of `benchmark.py`. Each gives a TensorFlow function and its seeded inputs."""

import functools

import numpy as np
import tensorflow as tf


def _normal(rng, *shape, scale=1.0):
    return (rng.standard_normal(shape) * scale).astype(np.float32)


def _normalized(x, gain, bias):
    mean, variance = tf.nn.moments(x, [-1], keepdims=True)
    return (x - mean) * tf.math.rsqrt(variance + 1e-5) * gain + bias


def gemm(rng):
    return tf.matmul, [_normal(rng, 1024, 1024), _normal(rng, 1024, 1024)]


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
        return _normalized(x + down(tf.nn.gelu(up(x))), gain, bias)

    return layer


def bert_encoder(rng):
    """Six layers of the size of BERT-base's, on 128 tokens."""
    embedding = tf.constant(_normal(rng, 4096, 768))
    layers = [_encoder_layer(rng, 128, 768, 12) for _ in range(6)]

    def encode(ids):
        return functools.reduce(lambda x, layer: layer(x), layers, tf.gather(embedding, ids))

    return encode, [rng.integers(0, 4096, (1, 128), dtype=np.int32)]


WORKLOADS = {
    "gemm": gemm,
    "layer_norm": layer_norm,
    "softmax": softmax,
    "resnet50": functools.partial(_application, "ResNet50"),
    "mobilenetv2": functools.partial(_application, "MobileNetV2"),
    "bert_encoder": bert_encoder,
}
