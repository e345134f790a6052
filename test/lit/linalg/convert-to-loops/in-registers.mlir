// RUN: irkit-opt %s --convert-linalg-to-parallel-loops=in-registers --verify-semantics | FileCheck %s

// CHECK-LABEL: func.func @long_products
// CHECK: loop.parallel
// CHECK: loop.for {{.*}} step %c1024 iter_args
// CHECK: loop.for {{.*}} iter_args
// CHECK: math.fma
// CHECK: arith.addf
// CHECK: memref.store
func.func @long_products(%a: memref<2x1100xf32>, %x: memref<1100xf32>, %y: memref<2xf32>) {
  linalg.matvec ins(%a, %x : memref<2x1100xf32>, memref<1100xf32>) outs(%y : memref<2xf32>)
  return
}

// CHECK-LABEL: func.func private @reads_its_output
// CHECK-NOT: iter_args
func.func private @reads_its_output(%a: memref<2x2xf32>, %y: memref<2xf32>) {
  linalg.matvec ins(%a, %y : memref<2x2xf32>, memref<2xf32>) outs(%y : memref<2xf32>)
  return
}
