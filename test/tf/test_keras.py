"""Keras layers, which trace to chains of ops that the graph passes rewrite, match TensorFlow."""

import numpy as np
import pytest
from tensorflow_oracle import assert_matches, tf

import irkit
from irkit.frontend import import_tensorflow
from irkit.rewrite import run_pipeline

layers = tf.keras.layers

_GRAPH_PASSES = "inline,symbol-dce,tf-shape-inference,tf-decompose,canonicalize,tf-fold-batch-norm"


def _model(shape, build):
    """A model whose biases and statistics are not the neutral ones that layers start with."""
    tf.keras.utils.set_random_seed(0)
    model = tf.keras.Model(x := tf.keras.Input(shape), build(x))
    rng = np.random.default_rng(0)
    for weight in model.weights:
        if len(weight.shape) == 1:
            weight.assign(rng.uniform(0.5, 1.5, weight.shape))
    return model


def _check(model, target="cpu"):
    x = np.random.default_rng(1).standard_normal((2, *model.input_shape[1:])).astype(np.float32)
    assert_matches(irkit.compile(model, shapes=[x.shape], target=target)(x), model(x))


@pytest.mark.parametrize(
    ("shape", "make"),
    [
        ((6, 7, 4), lambda: layers.Conv2D(4, 3)),
        ((6, 7, 4), lambda: layers.Conv2D(6, 3, groups=2, use_bias=False)),
        ((6, 7, 4), lambda: layers.Conv2D(4, 2, dilation_rate=(2, 3), padding="same")),
        ((6, 7, 4), lambda: layers.DepthwiseConv2D(3, depth_multiplier=2)),
        ((6, 7, 4), lambda: layers.DepthwiseConv2D(3, dilation_rate=2, padding="same")),
        ((3, 4, 4), lambda: layers.Conv2DTranspose(4, 3, strides=2)),
        ((9, 4), lambda: layers.Conv1D(5, 3, dilation_rate=2, padding="causal")),
        ((3, 4, 3, 2), lambda: layers.Conv3D(3, 2)),
        ((5, 4), lambda: layers.Dense(4)),
    ],
)
def test_batch_norm_folds_into_the_layer_before(shape, make):
    model = _model(shape, lambda x: layers.BatchNormalization()(make()(x)))
    module = import_tensorflow(model, shapes=[(2, *shape)])
    run_pipeline(module, f"builtin.module({_GRAPH_PASSES})")
    names = [op.name for op in module.walk()]
    assert names.count("tf.AddV2") == 1
    assert not {"tf.Mul", "tf.Sub", "tf.SpaceToBatchND"} & set(names)
    _check(model)


def _transformer(x):
    attended = layers.MultiHeadAttention(2, 4)(x, x, use_causal_mask=True)
    x = layers.LayerNormalization()(x + attended)
    return layers.Dense(3, "softmax")(layers.Dense(16, "gelu")(x))


def _inverted_residual(x):
    y = layers.Conv2D(8, 1, activation="hard_silu")(layers.Rescaling(0.5, 1)(x))
    y = layers.DepthwiseConv2D(3, padding="same", activation="silu")(y)
    gate = layers.Conv2D(8, 1, activation="sigmoid")(
        layers.GlobalAveragePooling2D(keepdims=True)(y)
    )
    y = layers.GroupNormalization(2)(layers.Dropout(0.5)(y * gate))
    return layers.Flatten()(layers.Concatenate()([x, y]))


def _decoder(x):
    x = layers.PReLU("ones")(layers.UpSampling2D(interpolation="bilinear")(x))
    x = layers.SeparableConv2D(3, 3)(layers.ZeroPadding2D(1)(layers.UpSampling2D()(x)))
    return layers.AveragePooling2D(3, 2, "same")(layers.Cropping2D(1)(x))


def _recurrent(x):
    x = layers.Bidirectional(layers.GRU(3, unroll=True, return_sequences=True))(x)
    return layers.LSTM(4, unroll=True)(x)


@pytest.mark.parametrize(
    ("shape", "build"),
    [
        ((5, 8), _transformer),
        ((5, 6, 3), _inverted_residual),
        ((3, 2, 2), _decoder),
        ((3, 2), _recurrent),
    ],
)
def test_block(shape, build, target):
    _check(_model(shape, build), target)
