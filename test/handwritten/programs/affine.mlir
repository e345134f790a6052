func.func @triangular_product(%a: memref<9x9xf32>, %x: memref<9xf32>, %y: memref<9xf32>) {
  %zero = arith.constant 0.0 : f32
  affine.for %i = 0 to 9 {
    %sum = affine.for %j = 0 to affine_map<(i) -> (i + 1)>(%i) iter_args(%so_far = %zero) -> f32 {
      %0 = affine.load %a[%i, %j] : memref<9x9xf32>
      %1 = affine.load %x[8 - %j] : memref<9xf32>
      %2 = arith.mulf %0, %1 : f32
      %3 = arith.addf %so_far, %2 : f32
      affine.yield %3 : f32
    }
    affine.store %sum, %y[%i] : memref<9xf32>
  }
  return
}

func.func @guarded_shift(%x: memref<12xi32>, %y: memref<12xi32>, %n: index) {
  affine.for %i = max affine_map<()[n] -> (n - 2, 0)>()[%n] to min affine_map<()[n] -> (n + 9, 12)>()[%n] {
    %value = affine.if affine_set<(i)[n] : (i - n >= 0, i mod 2 == 0)>(%i)[%n] -> i32 {
      %0 = affine.load %x[%i - symbol(%n)] : memref<12xi32>
      affine.yield %0 : i32
    } else {
      %0 = arith.constant -1 : i32
      affine.yield %0 : i32
    }
    affine.store %value, %y[%i] : memref<12xi32>
  }
  return
}

func.func @digits(%x: memref<2x3x4xf32>, %y: memref<24xf32>) {
  affine.for %i = 0 to 24 {
    %a, %b, %c = affine.delinearize_index %i into (2, 3, 4) : index, index, index
    %j = affine.linearize_index [%c, %a, %b] by (2, 3) : index
    %0 = memref.load %x[%a, %b, %c] : memref<2x3x4xf32>
    memref.store %0, %y[%j] : memref<24xf32>
  }
  return
}
