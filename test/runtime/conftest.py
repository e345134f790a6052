import pytest
from lowered_code import native

from irkit.syntax import parse_module

# The input passes through the workspace, so calls that shared one would mix their results.
_DOUBLE = """
func.func @main(%x: memref<SIZExf32> {irkit.name = "x"}, %y: memref<SIZExf32> {bufferize.result},
                %workspace: memref<BYTESxi8> {irkit.workspace}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %size = arith.constant SIZE : index
  %copy = memref.view %workspace[%c0][] : memref<BYTESxi8> to memref<SIZExf32>
  memref.copy %x, %copy : memref<SIZExf32> to memref<SIZExf32>
  loop.parallel (%i) = (%c0) to (%size) step (%c1) {
    %value = memref.load %copy[%i] : memref<SIZExf32>
    %twice = arith.addf %value, %value : f32
    memref.store %twice, %y[%i] : memref<SIZExf32>
    loop.reduce
  }
  return
}
"""


@pytest.fixture(scope="session")
def doubling():
    """Builds a function that doubles an array of a given size."""

    def build(size=4, **target):
        text = _DOUBLE.replace("SIZE", str(size)).replace("BYTES", str(4 * size))
        function = native(parse_module(text, "double"), **target)
        return lambda *arguments: function(arguments)[0]

    return build
