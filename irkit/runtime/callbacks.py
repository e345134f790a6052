"""Answering the callbacks of the emitted C, as `codegen/c/interface.h` describes them."""

import ctypes
import math
from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np

from irkit.dialects import conventions
from irkit.ir.diagnostics import ExecutionError
from irkit.runtime.memory import Array


class Callbacks:
    """Serves one call at a time. An exception cannot pass through C, so it waits in `failure`."""

    def __init__(self) -> None:
        self.failure: BaseException | None = None
        self._results: deque[Array] = deque()

    def __call__(self, _host: int, number: int, tensors: Any, count: int) -> bool:
        *inputs, output = tensors[:count]
        try:
            if number == conventions.NEXT_RESULT:
                result = self._results.popleft()
                _view(output, result.dtype)[...] = result
            else:
                sizes = self._run(number, inputs)
                _view(output, np.int64)[: len(sizes)] = sizes
        except BaseException as error:
            self.failure = error
            return False
        return True

    def _run(self, number: int, inputs: Sequence[Any]) -> list[int]:
        from irkit.dialects.tf.callbacks import host

        if (run := host.get(None)) is None:
            raise ExecutionError("the code calls back, but was not compiled with fallback=True")
        self._results = deque(run(number, lambda i, dtype: _view(inputs[i], dtype).copy()))
        return [size for result in self._results for size in result.shape]


def _view(tensor: Any, dtype: Any) -> Array:
    shape = tensor.sizes[: tensor.rank]
    if 0 in shape:
        return np.empty(shape, dtype)
    memory = ctypes.c_char * (math.prod(shape) * np.dtype(dtype).itemsize)
    return np.frombuffer(memoryview(memory.from_address(tensor.data)), dtype).reshape(shape)
