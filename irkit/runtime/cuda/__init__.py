"""Building emitted CUDA, for a GPU or for the emulator, and calling it."""

from irkit.runtime.cuda.driver import NoGpuError, present_architecture
from irkit.runtime.cuda.function import DeviceFunction
from irkit.runtime.cuda.toolchain import build_for_emulator, build_for_gpu, find_nvcc

__all__ = [
    "DeviceFunction",
    "NoGpuError",
    "build_for_emulator",
    "build_for_gpu",
    "find_nvcc",
    "present_architecture",
]
