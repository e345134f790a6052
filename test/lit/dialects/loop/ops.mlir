// RUN: irkit-opt %s --verify-roundtrip | FileCheck %s
// RUN: irkit-translate --export-upstream %s | FileCheck %s --check-prefix=UPSTREAM

func.func @sequential(%n: index, %m: i32, %x: f32, %flag: i1) {
  // CHECK: loop.for %arg4 = %arg0 to %arg0 step %arg0 iter_args(%arg5 = %arg2) -> (f32) {
  // UPSTREAM: scf.for
  %0 = scf.for %i = %n to %n step %n iter_args(%carried = %x) -> f32 {
    scf.yield %carried : f32
  }
  // CHECK: loop.for unsigned %arg6 = %arg1 to %arg1 step %arg1 : i32 {
  // CHECK-NEXT: } {irkit.note}
  scf.for unsigned %i = %m to %m step %m : i32 {
    scf.yield
  } {irkit.note}
  %1 = scf.if %flag -> f32 {
    scf.yield %x : f32
  } else {
    scf.yield %0 : f32
  }
  // CHECK: loop.while (%arg7 = %arg2) : (f32) -> i32 {
  %2 = scf.while (%value = %x) : (f32) -> i32 {
    scf.condition(%flag) %m : i32
  } do {
  ^bb0(%passed: i32):
    scf.yield %x : f32
  }
  %3 = scf.execute_region -> f32 {
    cf.br ^next
  ^next:
    scf.yield %x : f32
  }
  scf.index_switch %n case 2 {
    scf.yield
  } default {
  }
  return
}

func.func @parallel(%n: index, %x: f32, %tensor: tensor<8xf32>, %tile: tensor<2xf32>) {
  // CHECK: loop.parallel (%arg4, %arg5) = (%arg0, %arg0) to (%arg0, %arg0) step (%arg0, %arg0) {
  // CHECK-NEXT: }
  scf.parallel (%i, %j) = (%n, %n) to (%n, %n) step (%n, %n) {
  }
  %0 = scf.parallel (%i) = (%n) to (%n) step (%n) init (%x) -> f32 {
    scf.reduce(%x : f32) {
    ^bb0(%lhs: f32, %rhs: f32):
      scf.reduce.return %lhs : f32
    }
  }
  // CHECK: loop.forall (%arg9) = (0) to (%arg0) step (2) shared_outs(%arg10 = %arg2) -> (tensor<8xf32>) {
  %1 = scf.forall (%i) = (0) to (%n) step (2) shared_outs(%out = %tensor) -> tensor<8xf32> {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %tile into %out[%i] [2] [1] : tensor<2xf32> into tensor<8xf32>
    }
  }
  // CHECK: loop.forall (%arg11) in (4) {
  scf.forall (%i) = (0) to (4) step (1) {
  } {mapping = [#gpu.thread<x>]}
  return
}
