// RUN: irkit-opt %s --loop-tile='sizes=4,3' --verify-semantics --verify-diagnostics | FileCheck %s

// CHECK-LABEL: func.func @transpose
// CHECK: loop.for %[[ROW:.*]] = %c0{{.*}} to %c10{{.*}} step %c4
// CHECK: %[[ROW_END:.*]] = affine.min
// CHECK: loop.for %[[COLUMN:.*]] = %c0{{.*}} to %c6{{.*}} step %c3
// CHECK-NOT: affine.min
// CHECK: loop.for %[[I:.*]] = %[[ROW]] to %[[ROW_END]]
// CHECK: loop.for %[[J:.*]] = %[[COLUMN]] to
// CHECK-NEXT: memref.load %arg0[%[[I]], %[[J]]]
func.func @transpose(%x: memref<10x6xf32>, %y: memref<6x10xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c10 = arith.constant 10 : index
  loop.for %i = %c0 to %c10 step %c1 {
    %c6 = arith.constant 6 : index
    loop.for %j = %c0 to %c6 step %c1 {
      %0 = memref.load %x[%i, %j] : memref<10x6xf32>
      memref.store %0, %y[%j, %i] : memref<6x10xf32>
    }
  }
  return
}

// Each element needs the one above and the one to its left, which every order of tiles provides.
// CHECK-LABEL: func.func @wavefront
// CHECK-COUNT-4: loop.for
func.func @wavefront(%x: memref<?x?xf32>) {
  %c1 = arith.constant 1 : index
  %n = memref.dim %x, %c1 : memref<?x?xf32>
  loop.for %i = %c1 to %n step %c1 {
    %up = affine.apply affine_map<(i) -> (i - 1)>(%i)
    loop.for %j = %c1 to %n step %c1 {
      %left = arith.subi %j, %c1 : index
      %0 = memref.load %x[%up, %j] : memref<?x?xf32>
      %1 = memref.load %x[%i, %left] : memref<?x?xf32>
      %2 = arith.subf %0, %1 : f32
      memref.store %2, %x[%i, %j] : memref<?x?xf32>
    }
  }
  return
}

// CHECK-LABEL: func.func @diagonal
// CHECK-COUNT-2: loop.for
// CHECK-NOT: loop.for
func.func @diagonal(%x: memref<9x9xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  // expected-remark @+1 {{not tiled: 'memref.store' on line 57 and 'memref.load' on line 56}}
  loop.for %i = %c1 to %c8 step %c1 {
    loop.for %j = %c0 to %c8 step %c1 {
      %up = arith.subi %i, %c1 : index
      %right = arith.addi %j, %c1 : index
      %0 = memref.load %x[%up, %right] : memref<9x9xf32>
      memref.store %0, %x[%i, %j] : memref<9x9xf32>
    }
  }
  return
}

// CHECK-LABEL: func.func @triangle
func.func @triangle(%x: memref<8x8xf32>, %value: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  // expected-remark @+1 {{not tiled: the bounds of loop 1 are computed inside the nest}}
  loop.for %i = %c0 to %c8 step %c1 {
    loop.for %j = %c0 to %i step %c1 {
      memref.store %value, %x[%i, %j] : memref<8x8xf32>
    }
  }
  return
}
