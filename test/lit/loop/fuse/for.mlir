// RUN: irkit-opt %s --loop-fuse --verify-semantics --verify-diagnostics | FileCheck %s

// CHECK-LABEL: func.func @reads_behind
// CHECK: %[[BOTH:.*]]:2 = loop.for
// CHECK-NOT: loop.for
// CHECK: arith.negf %[[BOTH]]#0
func.func @reads_behind(%x: memref<8xf32>, %start: f32) -> (f32, f32) {
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %last = loop.for %i = %c1 to %c8 step %c1 iter_args(%before = %start) -> f32 {
    %0 = memref.load %x[%i] : memref<8xf32>
    memref.store %before, %x[%i] : memref<8xf32>
    loop.yield %0 : f32
  }
  %negated = arith.negf %last : f32
  %zero = arith.constant 0.0 : f32
  %sum = loop.for %j = %c1 to %c8 step %c1 iter_args(%so_far = %zero) -> f32 {
    %behind = affine.apply affine_map<(j) -> (j - 1)>(%j)
    %0 = memref.load %x[%behind] : memref<8xf32>
    %1 = arith.addf %so_far, %0 : f32
    loop.yield %1 : f32
  }
  return %negated, %sum : f32, f32
}

// CHECK-LABEL: func.func @nests
// CHECK-COUNT-2: loop.for
// CHECK-NOT: loop.for
// CHECK: return
func.func @nests(%x: memref<4x4xf32>, %y: memref<4x4xf32>, %value: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  loop.for %i = %c0 to %c4 step %c1 {
    loop.for %j = %c0 to %c4 step %c1 {
      memref.store %value, %x[%i, %j] : memref<4x4xf32>
    }
  }
  loop.for %i = %c0 to %c4 step %c1 {
    loop.for %j = %c0 to %c4 step %c1 {
      %0 = memref.load %x[%i, %j] : memref<4x4xf32>
      memref.store %0, %y[%j, %i] : memref<4x4xf32>
    }
  }
  return
}

// CHECK-LABEL: func.func @apart
// CHECK-COUNT-4: loop.for
func.func @apart(%x: memref<8xf32>, %y: memref<8xf32>, %value: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c7 = arith.constant 7 : index
  loop.for %i = %c0 to %c7 step %c1 {
    memref.store %value, %x[%i] : memref<8xf32>
  }
  // expected-remark @+1 {{may touch the same element}}
  loop.for %i = %c0 to %c7 step %c1 {
    %ahead = affine.apply affine_map<(i) -> (i + 1)>(%i)
    %0 = memref.load %x[%ahead] : memref<8xf32>
    memref.store %0, %y[%i] : memref<8xf32>
  }
  // expected-remark @+1 {{their bounds differ}}
  %power = loop.for %i = %c1 to %c7 step %c1 iter_args(%so_far = %value) -> f32 {
    %0 = arith.mulf %so_far, %value : f32
    loop.yield %0 : f32
  }
  // expected-remark @+1 {{it uses a result of that loop}}
  %sum = loop.for %i = %c1 to %c7 step %c1 iter_args(%so_far = %value) -> f32 {
    %0 = arith.addf %so_far, %power : f32
    loop.yield %0 : f32
  }
  return %sum : f32
}
