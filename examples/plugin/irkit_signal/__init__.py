"""An example of an irkit plugin. Importing its modules registers what they declare."""

from irkit.rewrite import Placement
from irkit_signal import avoid_division, census, convert_to_linalg, signal, tf_ops

__all__ = ["PLACEMENTS", "avoid_division", "census", "convert_to_linalg", "signal", "tf_ops"]

PLACEMENTS = [
    Placement("convert-signal-to-linalg", before="convert-tf-to-linalg"),
    Placement("avoid-division", before="form-kernels"),
]
