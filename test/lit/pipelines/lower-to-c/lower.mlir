// RUN: irkit-opt %s --lower-to-c --verify-semantics -o %t.mlir
// RUN: FileCheck %s < %t.mlir
// RUN: FileCheck %s --check-prefix=LOWERED < %t.mlir
// RUN: irkit-translate %t.mlir --mlir-to-c | %cc -x c -fsyntax-only -
// RUN: irkit-opt %s --lower-to-c='cpu=neon fast-math' --verify-semantics | FileCheck %s --check-prefix=FAST
// RUN: not irkit-opt %s --lower-to-c='cpu=z80' 2>&1 | FileCheck %s --check-prefix=UNKNOWN

// LOWERED-NOT: {{tensor<|linalg\.|irkit\.schedule}}
// UNKNOWN: error: unknown CPU 'z80'; the choices are host, avx512, avx2, neon, generic

module attributes {irkit.target = {isa = "avx2"}} {

// The two layers are one kernel, and what passes between them is in the workspace.
// CHECK: func.func private @[[LAYER:[a-z_0-9]+]](
// CHECK: vector.fma {{.*}} : vector<8xf32>
// CHECK: math.absf %{{.*}} : vector<8xf32>
// CHECK-LABEL: func.func @two_layers
// CHECK-SAME: {bufferize.result}, %{{.*}} {irkit.workspace})
// CHECK-NOT: memref.alloc
// CHECK-COUNT-2: call @[[LAYER]](
func.func @two_layers(%x: tensor<3x8xf32>, %weights: tensor<8x8xf32>) -> tensor<3x8xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<3x8xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<3x8xf32>) -> tensor<3x8xf32>
  %0 = linalg.matmul ins(%x, %weights : tensor<3x8xf32>, tensor<8x8xf32>) outs(%zeros : tensor<3x8xf32>) -> tensor<3x8xf32>
  %1 = math.absf %0 : tensor<3x8xf32>
  %2 = linalg.matmul ins(%1, %weights : tensor<3x8xf32>, tensor<8x8xf32>) outs(%zeros : tensor<3x8xf32>) -> tensor<3x8xf32>
  %3 = math.absf %2 : tensor<3x8xf32>
  return %3 : tensor<3x8xf32>
}

// Outside a reduction, a product is rounded before it is added, unless fast math is asked for.
// CHECK: arith.mulf {{.*}} : vector<8xf32>
// CHECK-NEXT: arith.addf {{.*}} : vector<8xf32>
// CHECK-LABEL: func.func @dynamic(%arg0: memref<?xf32>) -> memref<?xf32>
// FAST: math.fma {{.*}} : vector<4xf32>
// FAST-LABEL: func.func @dynamic
func.func @dynamic(%x: tensor<?xf32>) -> tensor<?xf32> {
  %0 = arith.mulf %x, %x : tensor<?xf32>
  %1 = arith.addf %0, %x : tensor<?xf32>
  return %1 : tensor<?xf32>
}

}
