func.func @matmul(%a: memref<37x70xf32>, %b: memref<70x45xf32>, %c: memref<37x45xf32>) {
  linalg.matmul ins(%a, %b : memref<37x70xf32>, memref<70x45xf32>) outs(%c : memref<37x45xf32>)
  return
}

func.func @convolution(%x: memref<1x9x9x3xf32>, %filter: memref<3x3x3x20xf32>) -> memref<1x4x4x20xf32> {
  %zero = arith.constant 0.0 : f32
  %y = memref.alloc() : memref<1x4x4x20xf32>
  linalg.fill ins(%zero : f32) outs(%y : memref<1x4x4x20xf32>)
  linalg.conv_2d_nhwc_hwcf {strides = dense<2> : tensor<2xi64>}
      ins(%x, %filter : memref<1x9x9x3xf32>, memref<3x3x3x20xf32>) outs(%y : memref<1x4x4x20xf32>)
  return %y : memref<1x4x4x20xf32>
}

// The second op reads the buffer of the first, after a store has changed it.
func.func @store_between(%x: memref<4xf32>, %y: memref<4xf32>, %value: f32) {
  %c1 = arith.constant 1 : index
  linalg.add ins(%y, %y : memref<4xf32>, memref<4xf32>) outs(%x : memref<4xf32>)
  memref.store %value, %x[%c1] : memref<4xf32>
  linalg.mul ins(%x, %y : memref<4xf32>, memref<4xf32>) outs(%y : memref<4xf32>)
  return
}

func.func @softmax_in_place(%x: memref<3x20xf32>) {
  linalg.softmax dimension(1) ins(%x : memref<3x20xf32>) outs(%x : memref<3x20xf32>)
  return
}

// Each tensor keeps the contents that the buffer had when it was made.
func.func @snapshots(%x: memref<8xf32>, %value: f32) -> (tensor<8xf32>, tensor<8xf32>) {
  %c2 = arith.constant 2 : index
  %before = bufferization.to_tensor %x : memref<8xf32> to tensor<8xf32>
  memref.store %value, %x[%c2] : memref<8xf32>
  %after = bufferization.to_tensor %x : memref<8xf32> to tensor<8xf32>
  %change = arith.subf %after, %before : tensor<8xf32>
  %copy = bufferization.clone %x : memref<8xf32> to memref<8xf32>
  bufferization.materialize_in_destination %change in writable %x : (tensor<8xf32>, memref<8xf32>) -> ()
  %old = bufferization.to_tensor %copy : memref<8xf32> to tensor<8xf32>
  return %change, %old : tensor<8xf32>, tensor<8xf32>
}

func.func @diagonal(%x: memref<4x4xf32>, %y: memref<3xf32>) -> index {
  %rows = memref.subview %x[1, 0] [3, 4] [1, 1] : memref<4x4xf32> to memref<3x4xf32, strided<[4, 1], offset: 4>>
  %base, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %rows
      : memref<3x4xf32, strided<[4, 1], offset: 4>> -> memref<f32>, index, index, index, index, index
  %diagonal = memref.reinterpret_cast %base to offset: [1], sizes: [3], strides: [5]
      : memref<f32> to memref<3xf32, strided<[5], offset: 1>>
  memref.copy %diagonal, %y : memref<3xf32, strided<[5], offset: 1>> to memref<3xf32>
  %sum = arith.addi %offset, %sizes#0 : index
  return %sum : index
}
