// RUN: irkit-opt %s --lower-affine --verify-semantics | FileCheck %s

// CHECK-LABEL: func.func @shift
// CHECK: %[[END:.*]] = affine.min
// CHECK: loop.for %[[I:.*]] = %c0 to %[[END]] step %c2
// CHECK: arith.cmpi sge
// CHECK: loop.if
// CHECK-NEXT: %[[BEFORE:.*]] = affine.apply #{{.*}}(%[[I]])
// CHECK-NEXT: memref.load %arg0[%[[BEFORE]]]
// CHECK-NEXT: memref.store %{{.*}}, %arg0[%[[I]]]
// CHECK: irkit.label = "pairs"
func.func @shift(%x: memref<8xf32>, %n: index) {
  affine.for %i = 0 to min affine_map<()[n] -> (n + 3, 8)>()[%n] step 2 {
    affine.if affine_set<(i) : (i - 1 >= 0)>(%i) {
      %0 = affine.load %x[%i - 1] : memref<8xf32>
      affine.store %0, %x[%i] : memref<8xf32>
    }
  } {irkit.label = "pairs"}
  return
}

// CHECK-LABEL: func.func @indices
// CHECK-NEXT: affine.apply
// CHECK-NOT: linearize_index
func.func @indices(%i: index) -> index {
  %0 = affine.apply affine_map<(i) -> (i * 5)>(%i)
  %row, %column = affine.delinearize_index %0 into (12, 3) : index, index
  %1 = affine.linearize_index [%column, %row] by (3, 12) : index
  return %1 : index
}
