"""The CUDA emitter: one file of kernels and host code. It prints scalars as the C emitter does."""

from irkit.codegen.cuda.source import CudaSource, emit_cuda

__all__ = ["CudaSource", "emit_cuda"]
