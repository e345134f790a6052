// RUN: irkit-opt %s --split-input-file --verify-diagnostics

func.func @f(%m: memref<4xf32>) {
  // expected-error @+1 {{expects 2 indexing maps}}
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} ins(%m : memref<4xf32>) outs(%m : memref<4xf32>) {
^bb0(%a: f32, %b: f32):
    linalg.yield %a : f32
  }
  return
}

// -----

func.func @f(%m: memref<4xf32>) {
  // expected-error @+1 {{expects map #0 to take 1 loops to 1 indices}}
  linalg.generic {indexing_maps = [affine_map<(i) -> (i, i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]} ins(%m : memref<4xf32>) outs(%m : memref<4xf32>) {
^bb0(%a: f32, %b: f32):
    linalg.yield %a : f32
  }
  return
}

// -----

func.func @f(%m: memref<4xf32>) {
  // expected-error @+1 {{indexes axis 0 of operand #0 from 1 to 4, but its size is 4}}
  linalg.generic {indexing_maps = [affine_map<(i) -> (i + 1)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]} ins(%m : memref<4xf32>) outs(%m : memref<4xf32>) {
^bb0(%a: f32, %b: f32):
    linalg.yield %a : f32
  }
  return
}

// -----

func.func @f(%m: memref<4xf32>) {
  // expected-error @+1 {{no operand that gives the size of loop d1}}
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i)>], iterator_types = ["parallel", "reduction"]} ins(%m : memref<4xf32>) outs(%m : memref<4xf32>) {
^bb0(%a: f32, %b: f32):
    linalg.yield %a : f32
  }
  return
}

// -----

func.func @f(%m: memref<4xf32>) {
  // expected-error @+1 {{expects region arguments of types (f32, f32)}}
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]} ins(%m : memref<4xf32>) outs(%m : memref<4xf32>) {
^bb0(%a: f32):
    linalg.yield %a : f32
  }
  return
}

// -----

func.func @f(%m: memref<4xf32>) {
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]} ins(%m : memref<4xf32>) outs(%m : memref<4xf32>) {
^bb0(%a: f32, %b: f32):
    // expected-error @+1 {{expects operands of types (f32)}}
    linalg.yield
  }
  return
}

// -----

func.func @f(%m: memref<4xf32>) {
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]} ins(%m : memref<4xf32>) outs(%m : memref<4xf32>) {
^bb0(%a: f32, %b: f32):
    // expected-error @+1 {{asks for loop 1 of an op that has 1}}
    %j = linalg.index 1 : index
    linalg.yield %a : f32
  }
  return
}

// -----

func.func @f(%m: memref<4x4xf32>, %n: memref<5x4xf32>) {
  // expected-error @+1 {{but its size is 5}}
  linalg.matmul ins(%m, %n : memref<4x4xf32>, memref<5x4xf32>) outs(%m : memref<4x4xf32>)
  return
}

// -----

func.func @f(%m: memref<4x4xf32>) {
  // expected-error @+1 {{expects 2 inputs and one output}}
  linalg.matmul ins(%m : memref<4x4xf32>) outs(%m : memref<4x4xf32>)
  return
}

// -----

func.func @f(%m: memref<4x4xf32>, %t: tensor<4x4xf32>) {
  // expected-error @+1 {{all tensors or all memrefs}}
  linalg.copy ins(%t : tensor<4x4xf32>) outs(%m : memref<4x4xf32>)
  return
}

// -----

func.func @f(%t: tensor<4x4xf32>, %x: f32) {
  // expected-error @+1 {{expects results of types (tensor<4x4xf32>)}}
  linalg.fill ins(%x : f32) outs(%t : tensor<4x4xf32>)
  return
}

// -----

func.func @f(%m: memref<1x1x1xf32>) {
  // expected-error @+1 {{expects 1 strides}}
  linalg.conv_1d_nwc_wcf {strides = dense<1> : tensor<2xi64>} ins(%m, %m : memref<1x1x1xf32>, memref<1x1x1xf32>) outs(%m : memref<1x1x1xf32>)
  return
}

// -----

func.func @f(%m: memref<4x4xf32>) {
  // expected-error @+1 {{expects a permutation of 2 axes}}
  linalg.transpose ins(%m : memref<4x4xf32>) outs(%m : memref<4x4xf32>) permutation = [0, 0]
  return
}

// -----

func.func @f(%m: memref<4x4xf32>, %n: memref<4xf32>) {
  // expected-error @+1 {{expects distinct axes below 2}}
  linalg.reduce { arith.addf } ins(%m : memref<4x4xf32>) outs(%n : memref<4xf32>) dimensions = [2]
  return
}

// -----

func.func @f(%m: memref<4x4xf32>) {
  // expected-error @+1 {{expects distinct axes below 2}}
  linalg.softmax dimension(2) ins(%m : memref<4x4xf32>) outs(%m : memref<4x4xf32>)
  return
}

// -----

func.func @f(%t: tensor<4x4xf32>, %p: tensor<4x2x3xf32>) {
  // expected-error @+1 {{needs a padding value}}
  %0 = linalg.pack %t inner_dims_pos = [1] inner_tiles = [3] into %p : tensor<4x4xf32> -> tensor<4x2x3xf32>
  return
}
