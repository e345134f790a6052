// Views with static and dynamic offsets, sizes and strides, and copies between them.
memref.global "private" constant @table : memref<2x3xf32> = dense<[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]>
memref.global "private" constant @"never used" : memref<2xf32> = dense<1.0>

func.func private @last(%m: memref<?x?xf32, strided<[?, ?], offset: ?>>) -> (f32, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = memref.dim %m, %c0 : memref<?x?xf32, strided<[?, ?], offset: ?>>
  %columns = memref.dim %m, %c1 : memref<?x?xf32, strided<[?, ?], offset: ?>>
  %i = arith.subi %rows, %c1 : index
  %j = arith.subi %columns, %c1 : index
  %x = memref.load %m[%i, %j] : memref<?x?xf32, strided<[?, ?], offset: ?>>
  return %x, %columns : f32, index
}

func.func @main(%x: memref<4x6x8xf32>, %two: index, %unused: memref<3xi1>,
                %plane: memref<4x8xf32> {bufferize.result},
                %strided: memref<2x3xf32> {bufferize.result},
                %column: memref<6xf32> {bufferize.result},
                %workspace: memref<256xi8> {irkit.workspace}) -> (f32, index, f32, f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %zero = arith.constant 0.0 : f32

  %slice = memref.subview %x[0, %two, 0] [4, 1, 8] [1, 1, 1]
    : memref<4x6x8xf32> to memref<4x8xf32, strided<[48, 1], offset: ?>>
  %scratch = memref.view %workspace[%c64][] : memref<256xi8> to memref<4x8xf32>
  memref.copy %slice, %scratch : memref<4x8xf32, strided<[48, 1], offset: ?>> to memref<4x8xf32>
  memref.copy %scratch, %plane : memref<4x8xf32> to memref<4x8xf32>

  %sparse = memref.subview %slice[1, 1] [2, 3] [%two, 3]
    : memref<4x8xf32, strided<[48, 1], offset: ?>> to memref<2x3xf32, strided<[?, 3], offset: ?>>
  memref.copy %sparse, %strided : memref<2x3xf32, strided<[?, 3], offset: ?>> to memref<2x3xf32>
  %any = memref.cast %sparse
    : memref<2x3xf32, strided<[?, 3], offset: ?>> to memref<?x?xf32, strided<[?, ?], offset: ?>>
  %corner, %width = func.call @last(%any)
    : (memref<?x?xf32, strided<[?, ?], offset: ?>>) -> (f32, index)

  %down = vector.transfer_read %x[%c1, %c0, %two], %zero
    {in_bounds = [true], permutation_map = affine_map<(i, j, k) -> (j)>}
    : memref<4x6x8xf32>, vector<6xf32>
  vector.transfer_write %down, %column[%c0] {in_bounds = [true]} : vector<6xf32>, memref<6xf32>
  %across = vector.transfer_read %x[%c0, %c0, %c0], %zero {in_bounds = [true]}
    : memref<4x6x8xf32>, vector<3xf32>
  vector.transfer_write %across, %plane[%c1, %two]
    {in_bounds = [true], permutation_map = affine_map<(i, j) -> (i)>}
    : vector<3xf32>, memref<4x8xf32>

  %rows = memref.subview %x[1, 0, 0] [%two, 6, 8] [1, 1, 1]
    : memref<4x6x8xf32> to memref<?x6x8xf32, strided<[48, 8, 1], offset: 48>>
  %flat = memref.collapse_shape %rows [[0], [1, 2]]
    : memref<?x6x8xf32, strided<[48, 8, 1], offset: 48>> into memref<?x48xf32, strided<[48, 1], offset: 48>>
  %split = memref.expand_shape %flat [[0], [1, 2]] output_shape [%two, 3, 16]
    : memref<?x48xf32, strided<[48, 1], offset: 48>> into memref<?x3x16xf32, strided<[48, 16, 1], offset: 48>>
  memref.prefetch %split[%c64, %c64, %c64], read, locality<3>, data
    : memref<?x3x16xf32, strided<[48, 16, 1], offset: 48>>
  %inner = memref.load %split[%c1, %two, %c1] : memref<?x3x16xf32, strided<[48, 16, 1], offset: 48>>

  %table = memref.get_global @table : memref<2x3xf32>
  %stack = memref.alloca() : memref<2x3xf32>
  memref.copy %table, %stack : memref<2x3xf32> to memref<2x3xf32>
  %weight = memref.load %stack[%c1, %two] : memref<2x3xf32>
  return %corner, %width, %inner, %weight : f32, index, f32, f32
}
