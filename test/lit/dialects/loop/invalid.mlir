// RUN: irkit-opt %s --split-input-file --verify-diagnostics

func.func @f(%n: index, %x: f32) {
  %0 = scf.for %i = %n to %n step %n iter_args(%y = %x) -> f32 {
    // expected-error @+1 {{expects operands of types (f32), but got (index)}}
    scf.yield %i : index
  }
  return
}

// -----

func.func @f(%n: index) {
  // expected-error @+1 {{expects region arguments of types (index)}}
  "scf.for"(%n, %n, %n) ({
    scf.yield
  }) : (index, index, index) -> ()
  return
}

// -----

func.func @f(%flag: i1, %x: f32) {
  // expected-error @+1 {{must have an else block}}
  %0 = scf.if %flag -> f32 {
    scf.yield %x : f32
  }
  return
}

// -----

func.func @f(%n: index) {
  %zero = arith.constant 0 : index
  // expected-error @+1 {{constant steps to be positive}}
  scf.parallel (%i) = (%n) to (%n) step (%zero) {}
  return
}

// -----

func.func @f(%n: index) {
  // expected-error @+1 {{expects its region to end in 'loop.reduce'}}
  scf.parallel (%i) = (%n) to (%n) step (%n) {
    scf.yield
  }
  return
}

// -----

func.func @f(%n: index, %x: f32) {
  %0 = scf.parallel (%i) = (%n) to (%n) step (%n) init (%x) -> f32 {
    scf.reduce(%x : f32) {
    ^bb0(%lhs: f32, %rhs: f32):
      // expected-error @+1 {{expects operands of types (f32)}}
      scf.reduce.return %n : index
    }
  }
  return
}

// -----

func.func @f(%flag: i1, %x: f32) {
  scf.while : () -> () {
    // expected-error @+1 {{expects values of types ()}}
    scf.condition(%flag) %x : f32
  } do {
    scf.yield
  }
  return
}

// -----

func.func @f(%t: tensor<4xf32>) {
  %0 = scf.forall (%i) in (1) shared_outs(%out = %t) -> tensor<4xf32> {
    scf.forall.in_parallel {
      // expected-error @+1 {{must insert into a shared output}}
      tensor.parallel_insert_slice %t into %t[0] [4] [1] : tensor<4xf32> into tensor<4xf32>
    }
  }
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{expects its parent to be 'loop.for' or}}
  scf.yield
}
