"""The CUDA emitter: one file of kernels and host code. It prints scalars as the C emitter does."""

from irkit.codegen.cuda.source import CudaSource as CudaSource, emit_cuda as emit_cuda
