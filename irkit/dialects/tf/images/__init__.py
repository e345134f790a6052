"""Ops on images and on boxes in them. The three basic resizes are in `tf/resizes.py`."""

from irkit.dialects.tf.images import (  # noqa: F401
    colors,
    crops,
    detections,
    resize_gradients,
    scaling,
    suppression,
    warps,
)
