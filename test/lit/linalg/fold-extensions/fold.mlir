// RUN: irkit-opt %s --linalg-fold-extensions --verify-semantics | FileCheck %s

#same = affine_map<(i) -> (i)>
#none = affine_map<(i) -> ()>

// CHECK-LABEL: func.func @dot
// CHECK: %[[NEGATED:.*]] = linalg.generic
// CHECK: } -> tensor<6xf16>
// CHECK: linalg.generic {{.*}} ins(%arg0, %[[NEGATED]] : tensor<6xf16>, tensor<6xf16>)
// CHECK-COUNT-2: arith.extf
// CHECK-NEXT: arith.mulf
func.func @dot(%x: tensor<6xf16>, %start: tensor<f32>) -> tensor<f32> {
  %empty = tensor.empty() : tensor<6xf32>
  %wide = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel"]}
      ins(%x : tensor<6xf16>) outs(%empty : tensor<6xf32>) {
  ^bb0(%a: f16, %_: f32):
    %0 = arith.extf %a : f16 to f32
    linalg.yield %0 : f32
  } -> tensor<6xf32>
  %negated = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel"]}
      ins(%x : tensor<6xf16>) outs(%empty : tensor<6xf32>) {
  ^bb0(%a: f16, %_: f32):
    %0 = arith.negf %a : f16
    %1 = arith.extf %0 : f16 to f32
    linalg.yield %1 : f32
  } -> tensor<6xf32>
  %sum = linalg.generic {indexing_maps = [#same, #same, #none], iterator_types = ["reduction"]}
      ins(%wide, %negated : tensor<6xf32>, tensor<6xf32>) outs(%start : tensor<f32>) {
  ^bb0(%a: f32, %b: f32, %total: f32):
    %0 = arith.mulf %a, %b : f32
    %1 = arith.addf %total, %0 : f32
    linalg.yield %1 : f32
  } -> tensor<f32>
  return %sum : tensor<f32>
}

// The square is not a float16.
// CHECK-LABEL: func.func @computed_wide
// CHECK: ins(%{{.*}} : tensor<6xf32>) outs(%arg1
func.func @computed_wide(%x: tensor<6xf16>, %start: tensor<f32>) -> tensor<f32> {
  %empty = tensor.empty() : tensor<6xf32>
  %squares = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel"]}
      ins(%x : tensor<6xf16>) outs(%empty : tensor<6xf32>) {
  ^bb0(%a: f16, %_: f32):
    %0 = arith.extf %a : f16 to f32
    %1 = arith.mulf %0, %0 : f32
    linalg.yield %1 : f32
  } -> tensor<6xf32>
  %sum = linalg.generic {indexing_maps = [#same, #none], iterator_types = ["reduction"]}
      ins(%squares : tensor<6xf32>) outs(%start : tensor<f32>) {
  ^bb0(%a: f32, %total: f32):
    %0 = arith.addf %total, %a : f32
    linalg.yield %0 : f32
  } -> tensor<f32>
  return %sum : tensor<f32>
}
