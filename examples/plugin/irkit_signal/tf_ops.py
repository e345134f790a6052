"""A lowering for a TensorFlow op. The importer finds it by the name of its class.

It is used whether or not irkit has a lowering of its own for that op.
"""

from irkit.dialects.tf import FloatBinary, tf_op
from irkit.dialects.tf.expressions import Scalar
from irkit.ir import Attr, f32, kinds


@tf_op
class ApproximateEqual(FloatBinary):
    """Whether two numbers are less than `tolerance` apart."""

    tolerance = Attr(kinds.floating(f32), 1e-5)

    def apply(self, x: Scalar, y: Scalar) -> Scalar:
        return abs(x - y) < self.tolerance
