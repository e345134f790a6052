// RUN: irkit-opt %s --convert-elementwise-to-linalg --verify-semantics | FileCheck %s

// CHECK-LABEL: func.func @tensors
// CHECK: linalg.generic {{.*}} ins(%arg0, %arg1, %arg2 : i1, tensor<?x3xf32>, tensor<?x3xf32>)
// CHECK: arith.select {{.*}} : f32
// CHECK: linalg.generic
// CHECK: arith.cmpf olt, {{.*}} : f32
func.func @tensors(%flag: i1, %x: tensor<?x3xf32>, %y: tensor<?x3xf32>) -> tensor<?x3xi1> {
  %0 = arith.select %flag, %x, %y : tensor<?x3xf32>
  %1 = arith.cmpf olt, %0, %y : tensor<?x3xf32>
  return %1 : tensor<?x3xi1>
}

// CHECK-LABEL: func.func @vectors
// CHECK-NEXT: arith.negf %arg0 : vector<4xf32>
func.func @vectors(%x: vector<4xf32>) -> vector<4xf32> {
  %0 = arith.negf %x : vector<4xf32>
  return %0 : vector<4xf32>
}
