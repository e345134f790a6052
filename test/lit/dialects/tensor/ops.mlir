// RUN: irkit-opt %s --verify-roundtrip | FileCheck %s

func.func @tensors(%t: tensor<4x?xf32>, %i: index, %x: f32, %shape: tensor<1xindex>) {
  %0 = tensor.empty(%i) : tensor<4x?xf32>
  %1 = tensor.dim %t, %i : tensor<4x?xf32>
  %2 = tensor.cast %t : tensor<4x?xf32> to tensor<*xf32>
  %3 = tensor.rank %2 : tensor<*xf32>
  %4 = tensor.extract %t[%i, %i] : tensor<4x?xf32>
  %5 = tensor.insert %x into %t[%i, %i] : tensor<4x?xf32>
  // CHECK: tensor.extract_slice %arg0[1, %arg1] [1, 8] [1, 2] : tensor<4x?xf32> to tensor<8xf32>
  %6 = tensor.extract_slice %t[1, %i][1, 8][1, 2] : tensor<4x?xf32> to tensor<8xf32>
  %7 = tensor.insert_slice %6 into %t[0, 0] [1, 8] [1, 1] : tensor<8xf32> into tensor<4x?xf32>
  %8 = tensor.collapse_shape %t [[0, 1]] : tensor<4x?xf32> into tensor<?xf32>
  // CHECK: output_shape [%arg1, 2] : tensor<?xf32> into tensor<?x2xf32>
  %9 = tensor.expand_shape %8 [[0, 1]] output_shape [%i, 2] : tensor<?xf32> into tensor<?x2xf32>
  %10 = tensor.concat dim(0) %6, %6 : (tensor<8xf32>, tensor<8xf32>) -> tensor<16xf32>
  // CHECK: tensor.pad %6 nofold low[1] high[%arg1] {
  %11 = tensor.pad %6 nofold low[1] high[%i] {
  ^bb0(%at: index):
    tensor.yield %x : f32
  } : tensor<8xf32> to tensor<?xf32>
  %12 = tensor.generate %i {
  ^bb0(%at: index):
    tensor.yield %at : index
  } : tensor<?xindex>
  %13 = tensor.splat %x[%i] : tensor<?xf32>
  %14 = tensor.from_elements %x, %x : tensor<1x2xf32>
  %15 = tensor.reshape %t(%shape) : (tensor<4x?xf32>, tensor<1xindex>) -> tensor<?xf32>
  %16 = tensor.bitcast %6 : tensor<8xf32> to tensor<8xui32>
  return
}
