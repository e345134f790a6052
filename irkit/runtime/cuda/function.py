"""Calling an entry point of the emitted CUDA."""

import ctypes
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from irkit.codegen.cuda import CudaSource
from irkit.ir.elements import dtype_of
from irkit.runtime.arguments import Arguments
from irkit.runtime.callbacks import Callbacks
from irkit.runtime.interface import Callback, Context, descriptors, known_sizes, raise_failure
from irkit.runtime.locks import Lock
from irkit.runtime.memory import Array, ResultPool, address_of


class DeviceFunction:
    """An entry point with its weights, arena and stream. Calls from several threads take turns."""

    def __init__(self, source: CudaSource, symbol: str, library: ctypes.CDLL) -> None:
        self.signature = signature = source.entry_points[symbol]
        self.library = library
        self._run, self._time = library[symbol], library[f"{symbol}_time"]
        self._weights = [np.ascontiguousarray(weight.array) for weight in source.weights]
        table = (ctypes.c_void_p * len(self._weights))(*map(address_of, self._weights))
        self._callbacks, self._context = Callbacks(), Context(table)
        self._context.callback = Callback(self._callbacks)
        self._inputs, self._outputs = descriptors(signature.inputs), descriptors(signature.outputs)
        self._arguments, self._lock = Arguments(signature), Lock()
        self._pools = {
            position: ResultPool(known_sizes(output), dtype_of(output.element))
            for position, output in enumerate(signature.outputs)
            if not output.is_allocated
        }
        # Not at exit, when a daemon thread may still be in a call.
        release = library[f"{symbol}_release"]
        weakref.finalize(self, release, ctypes.byref(self._context)).atexit = False

    def __call__(self, arguments: Sequence[Any]) -> list[Array]:
        arrays = self._arguments.as_arrays(arguments)
        with self._lock:
            results = self._call(self._run, arrays)
            for position, output in enumerate(self.signature.outputs):
                if output.is_allocated:
                    results[position] = self._copy_of_result(position, dtype_of(output.element))
        self._arguments.write_back(arguments, arrays)
        return [results[position] for position in range(len(results))]

    def time(self, arguments: Sequence[Any], calls: int) -> float:
        """The seconds that so many calls take on the device's clock, with their data there."""
        arrays, milliseconds = self._arguments.as_arrays(arguments), ctypes.c_float()
        with self._lock:
            self._call(self._time, arrays, ctypes.c_int64(calls), ctypes.byref(milliseconds))
        return milliseconds.value / 1000

    def _call(
        self, entry_point: Callable[..., int], arrays: Sequence[Array], *others: object
    ) -> dict[int, Array]:
        """Gives the results whose sizes are static, by position."""
        for tensor, array in zip(self._inputs, arrays, strict=True):
            tensor.data = address_of(array)
            for axis, size in enumerate(array.shape):
                tensor.sizes[axis] = size
        results = {}
        for position, pool in self._pools.items():
            results[position], self._outputs[position].data = pool.take()
        if entry_point(self._inputs, self._outputs, ctypes.byref(self._context), *others):
            raise_failure(self._context, self._callbacks)
        return results

    def _copy_of_result(self, position: int, dtype: np.dtype[Any]) -> Array:
        tensor = self._outputs[position]
        result = np.empty(tensor.sizes[: tensor.rank], dtype)
        ctypes.memmove(address_of(result), tensor.data, result.nbytes)
        return result
