// RUN: irkit-opt %s --split-input-file --verify-diagnostics

func.func @f(%x: f32) -> i32 {
  // expected-error @+1 {{expects operands of types (i32), but got (f32)}}
  return %x : f32
}

// -----

// expected-error @+1 {{has no body, so it cannot be public}}
func.func @declared()

// -----

func.func @f() {
  // expected-error @+1 {{'g' does not reference a function}}
  call @g() : () -> ()
  return
}

// -----

func.func @f(%x: f32) {
  // expected-error @+1 {{expects operands of types (f32), but got ()}}
  call @f() : () -> ()
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{expects results of types (), but got (f32)}}
  %0 = call @f() : () -> f32
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{expects results of types (() -> ())}}
  %0 = func.constant @f : () -> f32
  return
}

// -----

// expected-error @+1 {{expects region arguments of types (f32)}}
"func.func"() <{sym_name = "f", function_type = (f32) -> ()}> ({
  func.return
}) : () -> ()

// -----

// expected-error @+1 {{needs a dialect prefix on the attribute 'note'}}
func.func private @f(f32 {note})
