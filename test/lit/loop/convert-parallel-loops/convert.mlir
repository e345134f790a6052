// RUN: irkit-opt %s --scf-forall-to-for --loop-serialize-reductions --verify-semantics \
// RUN:   | FileCheck %s --check-prefix=FOR
// RUN: irkit-opt %s --scf-forall-to-parallel --verify-semantics --verify-diagnostics \
// RUN:   | FileCheck %s --check-prefix=PARALLEL

// FOR-LABEL: func.func @swap_halves
// FOR: loop.for {{.*}} iter_args(%[[SO_FAR:.*]] = %arg0)
// FOR: tensor.insert_slice %{{.*}} into %[[SO_FAR]]
// PARALLEL-LABEL: func.func @swap_halves
// PARALLEL: loop.forall
func.func @swap_halves(%x: tensor<8xf32>) -> tensor<8xf32> {
  // expected-remark @+1 {{it is on tensors}}
  %y = loop.forall (%i) = (0) to (8) step (4) shared_outs(%out = %x) -> tensor<8xf32> {
    %other = affine.apply affine_map<(i) -> (4 - i)>(%i)
    %half = tensor.extract_slice %x[%other] [4] [1] : tensor<8xf32> to tensor<4xf32>
    loop.forall.in_parallel {
      tensor.parallel_insert_slice %half into %out[%i] [4] [1] : tensor<4xf32> into tensor<8xf32>
    }
  }
  return %y : tensor<8xf32>
}

// FOR-LABEL: func.func @fill
// FOR-COUNT-2: loop.for %
// PARALLEL-LABEL: func.func @fill
// PARALLEL: loop.parallel
func.func @fill(%x: memref<2x3xf32>, %value: f32) {
  loop.forall (%i, %j) in (2, 3) {
    memref.store %value, %x[%i, %j] : memref<2x3xf32>
  }
  return
}

// FOR-LABEL: func.func @sum
// FOR: loop.parallel
// FOR: loop.for %[[I:.*]] = {{.*}} iter_args(%[[SO_FAR:.*]] =
// FOR-NEXT: arith.addi %[[SO_FAR]], %[[I]]
func.func @sum(%x: memref<?xindex>, %n: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  loop.parallel (%i) = (%c0) to (%n) step (%c1) {
    memref.store %i, %x[%i] : memref<?xindex>
  }
  %sum = loop.parallel (%i) = (%c0) to (%n) step (%c1) init (%c1) -> index {
    loop.reduce(%i : index) {
    ^bb0(%a: index, %b: index):
      %0 = arith.addi %a, %b : index
      loop.reduce.return %0 : index
    }
  }
  return %sum : index
}
