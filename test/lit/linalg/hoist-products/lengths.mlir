// RUN: irkit-opt %s --linalg-hoist-products | FileCheck %s

// One op cannot run along two sequences whose lengths may differ.
// CHECK-NOT: linalg.generic
// CHECK: loop.for
func.func @main(%xs: tensor<?x4x8xf32>, %ys: tensor<?x8x4xf32>, %n: index, %start: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %e = tensor.empty() : tensor<4x4xf32>
  %r = loop.for %t = %c0 to %n step %c1 iter_args(%s = %start) -> tensor<4x4xf32> {
    %x = tensor.extract_slice %xs[%t, 0, 0] [1, 4, 8] [1, 1, 1] : tensor<?x4x8xf32> to tensor<4x8xf32>
    %y = tensor.extract_slice %ys[%t, 0, 0] [1, 8, 4] [1, 1, 1] : tensor<?x8x4xf32> to tensor<8x4xf32>
    %z = linalg.fill ins(%zero : f32) outs(%e : tensor<4x4xf32>) -> tensor<4x4xf32>
    %p = linalg.generic {indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>,
                                          affine_map<(m, n, k) -> (m, n)>],
                         iterator_types = ["parallel", "parallel", "reduction"]}
        ins(%x, %y : tensor<4x8xf32>, tensor<8x4xf32>) outs(%z : tensor<4x4xf32>) {
    ^bb0(%left: f32, %right: f32, %sum: f32):
      %0 = arith.mulf %left, %right : f32
      %1 = arith.addf %sum, %0 : f32
      linalg.yield %1 : f32
    } -> tensor<4x4xf32>
    %a = linalg.add ins(%p, %s : tensor<4x4xf32>, tensor<4x4xf32>) outs(%e : tensor<4x4xf32>) -> tensor<4x4xf32>
    loop.yield %a : tensor<4x4xf32>
  }
  return %r : tensor<4x4xf32>
}
