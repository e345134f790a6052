// RUN: irkit-opt %s --linalg-detensorize --verify-semantics | FileCheck %s

#scalar = affine_map<() -> ()>

// CHECK-LABEL: @boxed
// CHECK-NOT: linalg
// CHECK: %[[X:.*]] = tensor.extract %arg1[%c2]
// CHECK-NEXT: %[[SUM:.*]] = arith.addi %arg0, %[[X]]
// CHECK-NEXT: return %[[SUM]]
func.func @boxed(%i: i32, %x: tensor<3xi32>) -> i32 {
  %empty = tensor.empty() : tensor<i32>
  %box = linalg.fill ins(%i : i32) outs(%empty : tensor<i32>) -> tensor<i32>
  %sum = linalg.generic {indexing_maps = [#scalar, affine_map<() -> (2)>, #scalar], iterator_types = []}
      ins(%box, %x : tensor<i32>, tensor<3xi32>) outs(%empty : tensor<i32>) {
  ^bb0(%a: i32, %b: i32, %out: i32):
    %0 = arith.addi %a, %b : i32
    linalg.yield %0 : i32
  } -> tensor<i32>
  %result = tensor.extract %sum[] : tensor<i32>
  return %result : i32
}

// CHECK-LABEL: @reduction_stays
// CHECK: linalg.generic
// CHECK: tensor.extract
func.func @reduction_stays(%start: tensor<i32>, %x: tensor<3xi32>) -> i32 {
  %sum = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>], iterator_types = ["reduction"]}
      ins(%x : tensor<3xi32>) outs(%start : tensor<i32>) {
  ^bb0(%a: i32, %out: i32):
    %0 = arith.addi %a, %out : i32
    linalg.yield %0 : i32
  } -> tensor<i32>
  %result = tensor.extract %sum[] : tensor<i32>
  return %result : i32
}
