"""The ops that TensorFlow differentiates convolution, pooling and normalization with."""

from irkit.dialects.tf.gradients import convolutions, normalization, pooling  # noqa: F401
