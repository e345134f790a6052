// RUN: irkit-opt %s --fast-math --verify-semantics | FileCheck %s

// CHECK-LABEL: func.func @multiply_and_add
// CHECK-NEXT: math.fma %arg0, %arg1, %arg2 : vector<4xf32>
// CHECK-NEXT: return
func.func @multiply_and_add(%a: vector<4xf32>, %b: vector<4xf32>, %c: vector<4xf32>) -> vector<4xf32> {
  %0 = arith.mulf %a, %b : vector<4xf32>
  %1 = arith.addf %c, %0 : vector<4xf32>
  return %1 : vector<4xf32>
}

// CHECK-LABEL: func.func @product_needed_anyway
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: arith.addf
func.func @product_needed_anyway(%a: f32, %b: f32, %c: f32) -> (f32, f32) {
  %0 = arith.mulf %a, %b : f32
  %1 = arith.addf %0, %c : f32
  return %0, %1 : f32, f32
}

// CHECK-LABEL: func.func @same_divisor_throughout
// CHECK: %[[INVERSE:.*]] = arith.divf %{{.*}}, %arg1 : f32
// CHECK-NEXT: %[[SPREAD:.*]] = vector.broadcast %[[INVERSE]]
// CHECK-NEXT: arith.mulf %{{.*}}, %[[SPREAD]]
func.func @same_divisor_throughout(%x: vector<4xf32>, %divisor: f32, %count: index) -> vector<4xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %0 = loop.for %i = %c0 to %count step %c1 iter_args(%so_far = %x) -> vector<4xf32> {
    %spread = vector.broadcast %divisor : f32 to vector<4xf32>
    %1 = arith.divf %so_far, %spread : vector<4xf32>
    loop.yield %1 : vector<4xf32>
  }
  return %0 : vector<4xf32>
}

// CHECK-LABEL: func.func @changing_divisor
// CHECK: arith.divf %arg0,
// CHECK-NOT: arith.mulf
func.func @changing_divisor(%x: f32, %start: f32, %count: index) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %0 = loop.for %i = %c0 to %count step %c1 iter_args(%so_far = %start) -> f32 {
    %1 = arith.divf %x, %so_far : f32
    loop.yield %1 : f32
  }
  return %0 : f32
}

// Outside a loop, a reciprocal would only add a multiplication.
// CHECK-LABEL: func.func @divided_once
// CHECK: arith.divf %arg0, %arg1
// CHECK-NOT: arith.mulf
func.func @divided_once(%x: f32, %divisor: f32, %is_scaled: i1) -> f32 {
  %0 = loop.if %is_scaled -> f32 {
    %1 = arith.divf %x, %divisor : f32
    loop.yield %1 : f32
  } else {
    loop.yield %x : f32
  }
  return %0 : f32
}
