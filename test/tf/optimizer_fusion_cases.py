"""Uses of the ops that TensorFlow's graph optimizers make. Few of them run without oneDNN."""

import numpy as np
from tensorflow_cases import batch, random
from tensorflow_oracle import tf

_ACTIVATIONS = {
    "GeluExact": tf.nn.gelu,
    "GeluApproximate": lambda x: tf.nn.gelu(x, approximate=True),
    "Mish": lambda x: x * tf.tanh(tf.nn.softplus(x)),
    "_FusedHardSwish": lambda x: x * tf.nn.relu6(x + 3) / 6,
    "_MklSwish": tf.nn.silu,
}


def _activations(case):
    a, b, bias = random(4, 3), random(3, 5), random(5)
    for name, function in _ACTIVATIONS.items():
        fused = {"args": [bias], "fused_ops": ["BiasAdd", name]}
        case("_FusedMatMul", lambda f=function, **_: f(tf.matmul(a, b) + bias), a=a, b=b, **fused)
    for op, name in ("_MklSwish", "_MklSwish"), ("_MklFusedMish", "Mish"):
        case(op, lambda features, name=name: _ACTIVATIONS[name](features), features=a)
    chain = {"x": a, "op_names": ["Abs", "Sqrt", "Neg"]}
    case("_UnaryOpsComposition", lambda x, **_: -tf.sqrt(abs(x)), **chain)


def _contractions(case):
    case(
        "_MklFusedBatchMatMulV2",
        lambda x, y, args, **_: tf.matmul(x, y, adjoint_b=True) * args[0] + args[1],
        x=random(2, 3, 4),
        y=random(2, 5, 4),
        adj_y=True,
        args=[random(), random(1, 3, 5)],
        fused_ops=["Mul", "Add"],
    )
    margins = [[0, 0], [1, 0], [0, 1], [2, 1], [0, 0]]
    volume = {"filter": random(2, 2, 2, 2, 3), "strides": [1] * 5, "padding": "VALID"}
    for listed in [], margins:

        def reference(input, args, listed=listed, **_):
            padded = tf.pad(input, listed) if listed else input
            return tf.nn.elu(tf.raw_ops.Conv3D(input=padded, **volume) + args[0])

        fused = {"args": [random(3)], "fused_ops": ["BiasAdd", "Elu"]}
        flat = np.ravel(listed).tolist()
        case(
            "_FusedConv3D",
            reference,
            input=random(1, 3, 3, 3, 2),
            **volume,
            **fused,
            padding_list=flat,
        )
    image = {
        "input": random(1, 4, 5, 2),
        "filter": random(2, 2, 2, 3),
        "paddings": margins[:3] + margins[4:],
    }
    case("FusedPadConv2D", **image, mode="REFLECT", strides=[1, 2, 1, 1], padding="SAME")
    resize = {"size": [6, 7], "resize_align_corners": True, "mode": "SYMMETRIC"}
    case("FusedResizeAndPadConv2D", **image, **resize, strides=[1] * 4, padding="VALID")


def _normalizations(case):
    x, side, (scale, offset, mean) = random(2, 4, 3, 4), random(2, 4, 3, 4) + 2, random(3, 4)

    def normalized(axes, channels=(4,)):
        mean, variance = tf.nn.moments(tf.constant(x), axes, keepdims=True)
        shift, factor = offset.reshape(channels), scale.reshape(channels)
        return tf.nn.batch_normalization(x, mean, variance, shift, factor, 0.01)

    case(
        "_MklLayerNorm", lambda **_: normalized([3]), x=x, scale=scale, offset=offset, epsilon=0.01
    )
    for axes, channels in ([1, 2], (4,)), ([2, 3], (4, 1, 1)):
        case(
            "_MklFusedInstanceNorm",
            lambda a=axes, c=channels, **_: tf.nn.leaky_relu(normalized(a, c), 0.5),
            x=x,
            gamma=scale,
            beta=offset,
            reduction_axes=axes,
            epsilon=0.01,
            fused_ops=["LeakyRelu"],
            leakyrelu_alpha=0.5,
        )
    case(
        "_FusedBatchNormEx",
        lambda **_: tf.nn.relu(
            tf.nn.batch_normalization(x, mean, mean**2, offset, scale, 1e-4) + side
        ),
        checked=1,
        x=x,
        scale=scale,
        offset=offset,
        mean=mean,
        variance=mean**2,
        side_input=[side],
        activation_mode="Relu",
        is_training=False,
    )


for _family in _activations, _contractions, _normalizations:
    _family(batch("optimizer fusions"))
