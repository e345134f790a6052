// RUN: irkit-opt %s --split-input-file --verify-diagnostics

func.func @f(%x: f32) {
  // expected-error @+1 {{unknown op 'arith.adf'; did you mean 'arith.addf'?}}
  %0 = arith.adf %x, %x : f32
  return
}

// -----

func.func @f(%x: f32) {
  // expected-error @+1 {{did you mean 'arith.addf'?}}
  %0 = arth.addf %x, %x : f32
  return
}

// -----

func.func @f(%x: f32) {
  // expected-error @+1 {{did you mean 'arith.addf'?}}
  %0 = addf %x, %x : f32
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{pass --allow-unregistered-dialect}}
  "other.op"() : () -> ()
  return
}

// -----

func.func @f(%x: f32) {
  // expected-error @+1 {{expected ',', but found '%x'}}
  %0 = arith.addf %x %x : f32
  return
}

// -----

func.func @f(%x: f32) {
  // expected-error @+1 {{expected ':', but found 'return'}}
  %0 = arith.addf %x, %x
  return
}

// -----

func.func @f(%x: f32) {
  // expected-error @+1 {{expected a type}}
  %0 = arith.negf %x : 32
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{use of undeclared SSA value name '%y'}}
  %0 = arith.negf %y : f32
  return
}

// -----

func.func @f(%x: f32) {
  // expected-error @+1 {{use of value '%x' expects type f64, but it has f32}}
  %0 = arith.negf %x : f64
  return
}

// -----

func.func @f(%x: f32) {
  // expected-error @+1 {{names no result}}
  %0 = arith.negf %x#1 : f32
  return
}

// -----

func.func @f(%x: f32) {
  // expected-note @+1 {{previously defined here}}
  %0 = arith.negf %x : f32
  // expected-error @+1 {{redefinition of SSA value '%0'}}
  %0 = arith.negf %x : f32
  return
}

// -----

func.func @f(%x: f32) {
  // expected-error @+1 {{has 1 results, but 2 are named}}
  %0, %1 = arith.negf %x : f32
  return
}

// -----

func.func @f(%flag: i1) {
  scf.if %flag {
    %inner = arith.constant 1.0 : f32
  }
  // expected-error @+1 {{undeclared SSA value name '%inner'}}
  %0 = arith.negf %inner : f32
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{undefined block '^nowhere'}}
  cf.br ^nowhere
^next:
  return
}

// -----

func.func @f() {
  cf.br ^next
^next:
  cf.br ^next
  // expected-error @+1 {{redefinition of block}}
^next:
  return
}

// -----

#map = 1
// expected-error @+1 {{undefined alias '#mpa'; did you mean '#map'?}}
module attributes {test.value = #mpa} {}

// -----

#a = 1
// expected-error @+1 {{redefinition of alias}}
#a = 2

// -----

// expected-error @+1 {{out of range for type i8}}
module attributes {test.value = 256 : i8} {}

// -----

// expected-error @+1 {{out of range for type ui8}}
module attributes {test.value = -1 : ui8} {}

// -----

// expected-error @+1 {{needs a float}}
module attributes {test.value = 1 : f32} {}

// -----

// expected-error @+1 {{is not a value of type i32}}
module attributes {test.value = 1.5 : i32} {}

// -----

// expected-error @+1 {{hexadecimal float constant out of range}}
module attributes {test.value = 0x10000 : f16} {}

// -----

// expected-error @+1 {{unknown escape}}
module attributes {test.value = "\q"} {}

// -----

// expected-error @+1 {{duplicate key 'a'}}
module attributes {test.value = {a, a}} {}

// -----

// expected-error @+1 {{unknown type 'f33'}}
module attributes {test.value = f33} {}

// -----

// expected-error @+1 {{positive constant sizes}}
module attributes {test.value = vector<?xf32>} {}

// -----

// expected-error @+1 {{invalid tensor element type}}
module attributes {test.value = tensor<2xtensor<f32>>} {}

// -----

// expected-error @+1 {{a layout of rank 2}}
module attributes {test.value = memref<2xf32, strided<[1, 1]>>} {}

// -----

// expected-error @+1 {{does not have the shape of tensor<3xi32>}}
module attributes {test.value = dense<[1, 2]> : tensor<3xi32>} {}

// -----

// expected-error @+1 {{malformed}}
module attributes {test.value = dense<[[1], 2]> : tensor<2x1xi32>} {}

// -----

// expected-error @+1 {{static shape}}
module attributes {test.value = dense<1> : tensor<?xi32>} {}

// -----

// expected-error @+1 {{has 2 bytes}}
module attributes {test.value = dense<"0x0102"> : tensor<2xi32>} {}

// -----

// expected-error @+1 {{a value of type complex<f32>}}
module attributes {test.value = dense<1.0> : tensor<complex<f32>>} {}

// -----

// expected-error @+1 {{undeclared identifier 'j'}}
module attributes {test.value = affine_map<(i) -> (j)>} {}

// -----

// expected-error @+1 {{non-affine}}
module attributes {test.value = affine_map<(i, j) -> (i * j)>} {}

// -----

// expected-error @+1 {{redefinition}}
module attributes {test.value = affine_map<(i, i) -> (i)>} {}
