// RUN: irkit-opt %s --split-input-file --verify-diagnostics

func.func @f(%n: i32) {
  // expected-error @+1 {{'lhs' must be floating-point-like, but got i32}}
  %0 = arith.addf %n, %n : i32
  return
}

// -----

func.func @f(%x: f32, %y: f64) {
  // expected-error @+1 {{'rhs' must have type f32 to match 'lhs'}}
  %0 = "arith.addf"(%x, %y) : (f32, f64) -> f32
  return
}

// -----

func.func @f(%x: f32) {
  // expected-error @+1 {{requires 2 operands, but has 1}}
  %0 = "arith.addf"(%x) : (f32) -> f32
  return
}

// -----

func.func @f(%x: f32) {
  // expected-error @+1 {{requires attribute 'predicate'}}
  %0 = "arith.cmpf"(%x, %x) : (f32, f32) -> i1
  return
}

// -----

func.func @f(%x: f32) {
  // expected-error @+1 {{attribute 'fastmath' must be}}
  %0 = arith.addf %x, %x fastmath<quick> : f32
  return
}

// -----

func.func @f(%n: i32) {
  // expected-error @+1 {{did you mean 'slt'?}}
  %0 = arith.cmpi sltt, %n, %n : i32
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{has a value of type i32, but a result of type i64}}
  %0 = "arith.constant"() <{value = 1 : i32}> : () -> i64
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{must have a signless type}}
  %0 = arith.constant 1 : ui8
  return
}

// -----

func.func @f(%x: f32) {
  // expected-error @+1 {{cannot cast f32 to f16}}
  %0 = arith.extf %x : f32 to f16
  return
}

// -----

func.func @f(%n: i32) {
  // expected-error @+1 {{cannot cast i32 to i32}}
  %0 = arith.trunci %n : i32 to i32
  return
}

// -----

func.func @f(%n: index) {
  // expected-error @+1 {{must be fixed-width-integer-like}}
  %0 = arith.sitofp %n : index to f32
  return
}

// -----

func.func @f(%n: i32) {
  // expected-error @+1 {{cannot cast i32 to i64}}
  %0 = arith.index_cast %n : i32 to i64
  return
}

// -----

func.func @f(%n: i32) {
  // expected-error @+1 {{cannot cast i32 to f64}}
  %0 = arith.bitcast %n : i32 to f64
  return
}

// -----

func.func @f(%v: vector<4xi32>) {
  // expected-error @+1 {{cannot cast vector<4xi32> to f32}}
  %0 = arith.sitofp %v : vector<4xi32> to f32
  return
}

// -----

func.func @f(%mask: vector<2xi1>, %v: vector<4xf32>) {
  // expected-error @+1 {{cannot choose between}}
  %0 = arith.select %mask, %v, %v : vector<2xi1>, vector<4xf32>
  return
}
