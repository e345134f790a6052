// RUN: irkit-opt %s --verify-roundtrip | FileCheck %s

#matmul = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>]
func.func @values(%x: f32, %row: vector<4xf32>, %tile: vector<4x4xf32>, %i: index) {
  %0 = vector.broadcast %x : f32 to vector<4xf32>
  %1 = vector.step : vector<[4]xindex>
  %2 = vector.fma %row, %row, %row : vector<4xf32>
  // CHECK: vector.reduction <add>, %arg1, %arg0 fastmath<reassoc> : vector<4xf32> into f32
  %3 = vector.reduction <add>, %row, %x fastmath<reassoc> : vector<4xf32> into f32
  %4 = vector.multi_reduction <maximumf>, %tile, %row [1] : vector<4x4xf32> to vector<4xf32>
  // CHECK: iterator_types = ["parallel", "parallel", "reduction"], kind = #vector.kind<add>}
  %5 = vector.contract {indexing_maps = #matmul, iterator_types = ["parallel", "parallel", "reduction"]} %tile, %tile, %tile : vector<4x4xf32>, vector<4x4xf32> into vector<4x4xf32>
  %6 = vector.outerproduct %row, %row : vector<4xf32>, vector<4xf32>
  %7 = vector.outerproduct %row, %x, %row {kind = #vector.kind<mul>} : vector<4xf32>, f32
  // CHECK: vector.extract %arg2[1, %arg3] : f32 from vector<4x4xf32>
  %8 = vector.extract %tile[1, %i] : f32 from vector<4x4xf32>
  %9 = vector.insert %row, %tile [2] : vector<4xf32> into vector<4x4xf32>
  %10 = vector.extract_strided_slice %tile {offsets = [1], sizes = [2], strides = [1]} : vector<4x4xf32> to vector<2x4xf32>
  %11 = vector.insert_strided_slice %10, %tile {offsets = [2, 0], strides = [1, 1]} : vector<2x4xf32> into vector<4x4xf32>
  %12 = vector.shuffle %row, %row [0, 7, -1] : vector<4xf32>, vector<4xf32>
  %13 = vector.transpose %10, [1, 0] : vector<2x4xf32> to vector<4x2xf32>
  %14 = vector.shape_cast %tile : vector<4x4xf32> to vector<16xf32>
  %15 = vector.bitcast %row : vector<4xf32> to vector<8xi16>
  %16 = vector.constant_mask [2, 3] : vector<4x4xi1>
  %17 = vector.create_mask %i : vector<4xi1>
  %18 = vector.from_elements %x, %x : vector<2xf32>
  %19:2 = vector.to_elements %18 : vector<2xf32>
  %20 = vector.interleave %row, %row : vector<4xf32> -> vector<8xf32>
  %21 = vector.vscale
  %22 = vector.mask %17 { vector.reduction <add>, %row : vector<4xf32> into f32 } : vector<4xi1> -> f32
  vector.print %row : vector<4xf32>
  vector.print %x : f32 punctuation <comma>
  vector.print str "done"
  return
}
func.func @memory(%buffer: memref<8x8xf32>, %tensor: tensor<8x8xf32>, %i: index, %x: f32, %mask: vector<4xi1>, %at: vector<4xi32>) {
  // CHECK: vector.transfer_read %arg0[%arg2, %arg2], %arg3, %arg4 : memref<8x8xf32>, vector<4xf32>
  %0 = vector.transfer_read %buffer[%i, %i], %x, %mask : memref<8x8xf32>, vector<4xf32>
  // CHECK: {in_bounds = [true], permutation_map = #map3}
  %1 = vector.transfer_read %tensor[%i, %i], %x {in_bounds = [true], permutation_map = affine_map<(i, j) -> (i)>} : tensor<8x8xf32>, vector<4xf32>
  %2 = vector.transfer_write %1, %tensor[%i, %i] : vector<4xf32>, tensor<8x8xf32>
  %3 = vector.load %buffer[%i, %i] {alignment = 16, nontemporal = true} : memref<8x8xf32>, vector<4xf32>
  vector.store %3, %buffer[%i, %i] : memref<8x8xf32>, vector<4xf32>
  %4 = vector.maskedload %buffer[%i, %i], %mask, %3 : memref<8x8xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  vector.maskedstore %buffer[%i, %i], %mask, %4 : memref<8x8xf32>, vector<4xi1>, vector<4xf32>
  %5 = vector.gather %buffer[%i, %i] [%at], %mask, %3 : memref<8x8xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  vector.scatter %buffer[%i, %i] [%at], %mask, %5 : memref<8x8xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32>
  %6 = vector.scatter %tensor[%i, %i] [%at], %mask, %5 : tensor<8x8xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32> -> tensor<8x8xf32>
  %7 = vector.expandload %buffer[%i, %i], %mask, %3 : memref<8x8xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  vector.compressstore %buffer[%i, %i], %mask, %4 : memref<8x8xf32>, vector<4xi1>, vector<4xf32>
  return
}
