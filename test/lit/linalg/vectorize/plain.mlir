// RUN: irkit-opt %s --set-target=cpu=plain --linalg-vectorize --verify-semantics | FileCheck %s

// Plain C has no vector types, so a schedule that asks for lanes gets scalars.
// CHECK-COUNT-4: math.exp %{{.*}} : f32
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = linalg.exp {irkit.schedule = {lanes = 4}} ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}
