func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %pad = arith.constant -1.0 : f32
  %x = tensor.generate {
  ^bb0(%i: index, %j: index):
    %n = affine.apply affine_map<(i, j) -> (i * 3 + j)>(%i, %j)
    %integer = arith.index_cast %n : index to i32
    %float = arith.sitofp %integer : i32 to f32
    tensor.yield %float : f32
  } : tensor<2x3xf32>

  %blank = tensor.empty() : tensor<2x2x2xf32>
  %packed = linalg.pack %x padding_value(%pad : f32) outer_dims_perm = [1, 0] inner_dims_pos = [1] inner_tiles = [2] into %blank : tensor<2x3xf32> -> tensor<2x2x2xf32>
  %lanes = vector.transfer_read %packed[%c0, %c0, %c0], %pad : tensor<2x2x2xf32>, vector<2x2x2xf32>
  vector.print %lanes : vector<2x2x2xf32>
  %other = tensor.empty() : tensor<4x2xf32>
  %unpacked = linalg.unpack %packed inner_dims_pos = [0] inner_tiles = [2] into %other : tensor<2x2x2xf32> -> tensor<4x2xf32>
  %rows = vector.transfer_read %unpacked[%c0, %c0], %pad : tensor<4x2xf32>, vector<4x2xf32>
  vector.print %rows : vector<4x2xf32>

  %starts = tensor.from_elements %pad, %pad : tensor<2xf32>
  %sums = linalg.reduce { arith.addf } ins(%unpacked : tensor<4x2xf32>) outs(%starts : tensor<2xf32>) dimensions = [0]
  %splat = tensor.splat %pad : tensor<2xf32>
  %shares = linalg.softmax dimension(0) ins(%sums : tensor<2xf32>) outs(%splat : tensor<2xf32>) -> tensor<2xf32>
  %share = tensor.extract %shares[%c1] : tensor<2xf32>
  vector.print %share : f32
  return
}
