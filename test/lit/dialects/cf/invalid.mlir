// RUN: irkit-opt %s --split-input-file --verify-diagnostics

func.func @f(%x: f32) {
  // expected-error @+1 {{expects block arguments of types (i32), but got (f32)}}
  cf.br ^next(%x : f32)
^next(%n: i32):
  return
}

// -----

func.func @f(%flag: i1) {
  // expected-error @+1 {{expects block arguments of types (i32), but got ()}}
  cf.cond_br %flag, ^next, ^next
^next(%n: i32):
  return
}

// -----

func.func @f(%flag: i1) {
  cf.cond_br %flag, ^define, ^use
^define:
  // expected-note @+1 {{operand defined here}}
  %x = arith.constant 1.0 : f32
  cf.br ^use
^use:
  // expected-error @+1 {{does not dominate this use}}
  %y = arith.negf %x : f32
  return
}

// -----

func.func @f(%x: f32) {
  // expected-error @+1 {{'condition' must be i1}}
  cf.assert %x, "no"
  return
}
