"""Variables, and the ops that change them.

All of these ops are short for reads, assignments and pure ops, and run in the order of the text.
`tf-promote-variables` then replaces the reads and assignments by values.
"""

from irkit.dialects.tf.state import optimizers, updates, variables  # noqa: F401
