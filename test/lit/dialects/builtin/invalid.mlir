// RUN: irkit-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{can only have attributes with a dialect prefix}}
module attributes {note} {}

// -----

// expected-note @+1 {{see existing symbol}}
func.func private @twice()
// expected-error @+1 {{redefinition of symbol named 'twice'}}
func.func private @twice()

// -----

%x = arith.constant 1 : i32
func.func @f() -> i32 {
  // expected-error @+1 {{uses a value defined outside the enclosing 'func.func'}}
  return %x : i32
}

// -----

func.func @f() {
  // expected-error @+1 {{operand #0 does not dominate this use}}
  %0 = arith.negf %1 : f32
  // expected-note @+1 {{operand defined here}}
  %1 = arith.negf %0 : f32
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{block with no terminator}}
  %0 = arith.constant 1 : i32
}

// -----

func.func @f() {
  // expected-error @+1 {{must be the last operation in its block}}
  func.return
  return
}
