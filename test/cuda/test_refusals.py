"""What the CUDA emitter cannot print gets an error that names the op and the cause."""

import pytest

from irkit.codegen.cuda import emit_cuda
from irkit.ir import CompileError
from irkit.syntax import parse_module

MODULE = """
module attributes {{gpu.container_module}} {{
  gpu.module @device {{
    gpu.func @run(%x: memref<f32>) {attributions} kernel {{
      {device}
      gpu.return
    }}
  }}
  func.func @main(%x: memref<f32>) {{
    %c1 = arith.constant 1 : index
    %stack = memref.alloca() : memref<f32>
    {host}
    gpu.launch_func @device::@run blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
        args({argument} : memref<f32>)
    return
  }}
}}"""


@pytest.mark.parametrize(
    ("part", "text", "message"),
    [
        ("host", "%v = memref.load %x[] : memref<f32>", "only through 'gpu.memcpy'"),
        ("host", "%t = gpu.thread_id x", "'gpu.thread_id' .* as by 'lower-to-cuda'"),
        ("argument", "%stack", "'memref.alloca' gives host memory"),
        ("device", "%m = memref.alloc() : memref<4xf32>", "through its arguments"),
        ("device", "%t = tensor.empty() : tensor<4xf32>", "'tensor.empty' .* lowered first"),
        (
            "attributions",
            "workgroup(%s: memref<12289xf32, #gpu.address_space<workgroup>>)",
            "49156 bytes, and more than 49152 need 'gpu.dynamic_shared_memory'",
        ),
    ],
)
def test_refusal(part, text, message):
    parts = {"attributions": "", "device": "", "host": "", "argument": "%x", part: text}
    with pytest.raises(CompileError, match=message):
        emit_cuda(parse_module(MODULE.format(**parts), "refused"))
