// RUN: irkit-opt %s --split-input-file --verify-diagnostics

func.func @f(%x: f32) {
  // expected-error @+1 {{must be complex}}
  %0 = complex.abs %x : f32
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{two numbers of type f32}}
  %0 = complex.constant [1.0, 2.0] : complex<f32>
  return
}

// -----

func.func @f(%x: f32) {
  // expected-error @+1 {{expects operands of types (f64, f64)}}
  %0 = complex.create %x, %x : complex<f64>
  return
}

// -----

func.func @f(%x: f32) {
  // expected-error @+1 {{cannot cast}}
  %0 = complex.bitcast %x : f32 to complex<f32>
  return
}

// -----

func.func @f(%z: complex<i8>) {
  // expected-error @+1 {{with floating-point parts}}
  %0 = complex.neg %z : complex<i8>
  return
}
