// RUN: irkit-opt %s --arith-emulate-unsupported-floats --verify-semantics | FileCheck %s

// CHECK-LABEL: @each_op_is_rounded
// CHECK: %[[PRODUCT:.*]] = arith.mulf {{.*}} : vector<8xf32>
// CHECK: %[[ROUNDED:.*]] = arith.truncf %[[PRODUCT]] : vector<8xf32> to vector<8xf16>
// CHECK: arith.extf %[[ROUNDED]]
// CHECK: arith.addf {{.*}} : vector<8xf32>
func.func @each_op_is_rounded(%a: vector<8xf16>, %b: vector<8xf16>) -> vector<8xf16> {
  %0 = arith.mulf %a, %b : vector<8xf16>
  %1 = arith.addf %0, %b : vector<8xf16>
  return %1 : vector<8xf16>
}

// CHECK-LABEL: @other_types_stay
// CHECK: arith.sitofp {{.*}} : i8 to f32
// CHECK: arith.cmpf olt, {{.*}} : f32
// CHECK: arith.select {{.*}} : bf16
func.func @other_types_stay(%a: bf16, %n: i8) -> bf16 {
  %b = arith.sitofp %n : i8 to bf16
  %less = arith.cmpf olt, %a, %b : bf16
  %least = arith.select %less, %a, %b : bf16
  return %least : bf16
}

// CHECK-LABEL: @named_op
// CHECK-NOT: arith.extf
// CHECK: linalg.add
func.func @named_op(%a: tensor<4xf16>) -> tensor<4xf16> {
  %b = linalg.add ins(%a, %a : tensor<4xf16>, tensor<4xf16>) outs(%a : tensor<4xf16>) -> tensor<4xf16>
  return %b : tensor<4xf16>
}
