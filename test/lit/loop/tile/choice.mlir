// RUN: irkit-opt %s --loop-tile='sizes=4 label=inner' --verify-semantics | FileCheck %s
// RUN: irkit-opt %s --loop-tile='sizes=4 depth=1' --verify-semantics | FileCheck %s
// RUN: irkit-opt %s --loop-tile='sizes=0,4' --remarks 2>&1 | FileCheck %s --check-prefix=CARRIED
// RUN: not irkit-opt %s --loop-tile='sizes=0' 2>&1 | FileCheck %s --check-prefix=ZERO

// CARRIED: not tiled: the values that it carries depend on the order of the iterations
// ZERO: error: the 'sizes' of 'loop-tile' must be counts

// Cutting up one loop keeps the order, so the sum may stay a sum of floats.
// CHECK: loop.for {{.*}} to %c3 step %c1 iter_args
// CHECK: loop.for %[[START:.*]] = {{.*}} step %c4{{.*}} iter_args
// CHECK: loop.for %{{.*}} = %[[START]] {{.*}} iter_args
func.func @sum(%x: memref<3x10xf32>, %start: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c10 = arith.constant 10 : index
  %sum = loop.for %i = %c0 to %c3 step %c1 iter_args(%a = %start) -> f32 {
    %row = loop.for %j = %c0 to %c10 step %c1 iter_args(%b = %a) -> f32 {
      %0 = memref.load %x[%i, %j] : memref<3x10xf32>
      %1 = arith.addf %b, %0 : f32
      loop.yield %1 : f32
    } {irkit.label = "inner"}
    loop.yield %row : f32
  }
  return %sum : f32
}
