// RUN: irkit-opt %s --split-input-file --verify-diagnostics

func.func @f(%n: i32) {
  // expected-error @+1 {{must be floating-point-like}}
  %0 = math.exp %n : i32
  return
}

// -----

func.func @f(%x: f32) {
  // expected-error @+1 {{must be signless-integer-like}}
  %0 = math.ctlz %x : f32
  return
}
