"""Uses of the ops whose results have sizes that depend on the data, and the ops that need sizes."""

import re
from math import nan

import numpy as np
from tensorflow_cases import batch, below, each, random
from tensorflow_oracle import tf

_NEED_SIZES = {
    "the length of a shape": "BroadcastGradientArgs ConcatOffset DataFormatVecPermute UnravelIndex",
    "the depth of indices": "GatherNd ScatterNd.* TensorScatter.* SparseReorder SparseReshape",
    "a choice of algorithm": "I?FFT.* MatrixSolveLs Svd",
    "the rank of the result": "Squeeze",
    "a window": ".*Conv([23]D.*)? .*Conv2dNative.* Dilation2D.*",
    "TensorFlow's own shape rule": "Matrix(Set)?DiagV. ParallelConcat",
}


def needs_sizes(op):
    return any(re.fullmatch(name, op) for names in _NEED_SIZES.values() for name in names.split())


def _filters():
    case = batch("filters")
    for shape in (0, 2), (19,), (2, 3, 4):
        case("Where", condition=random(*shape, dtype=np.bool_))
    case("Where", condition=np.float32([[0, nan], [-0.0, 2]]))
    case("Where", condition=below(2, 9, dtype=np.uint8))
    for op, x in each("Unique UniqueWithCounts", [below(9, 40), np.float32([1, nan, 0, nan, 1])]):
        case(op, x=x)
    case("Unique", x=below(3, 7, dtype=np.uint8), out_idx=tf.int64)
    case("UniqueWithCounts", x=random(0))
    case("UniqueV2", x=below(3, 7, dtype=np.int64), axis=tf.constant([], tf.int32))
    case("UniqueV2", x=below(2, 9, 2), axis=[0])
    case("UniqueWithCountsV2", x=below(2, 2, 9, 1), axis=[-2])
    for first, second in ([2, 1, 3], [4, 1]), ([1, 3], [1, 3]), ([1, 1], [5]), ([], [2]):
        case("BroadcastGradientArgs", s0=np.int32(first), s1=np.int32(second))


_filters()
