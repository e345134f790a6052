// RUN: irkit-opt %s --load-pass-plugin=%S/../plugins/Inputs/faulty.py --cse --drops-addends --canonicalize \
// RUN:   --verify-semantics --split-input-file --verify-diagnostics

// Even a change far below the tolerance for reordering is caught where nothing may be reordered.
// expected-error-re @below {{pass 'drops-addends' of plugin {{.*}} changed what @small computes: result 0 was}}
func.func @small(%x: f32) -> f32 {
  %c = arith.constant 1.0e-6 : f32
  %y = arith.addf %x, %c : f32
  return %y : f32
}

// -----

// expected-error @below {{changed what @in_memory computes: argument 0[1] was}}
func.func @in_memory(%buffer: memref<2xf32>) {
  %i = arith.constant 1 : index
  %x = memref.load %buffer[%i] : memref<2xf32>
  %y = func.call @increment(%x) : (f32) -> f32
  memref.store %y, %buffer[%i] : memref<2xf32>
  return
}
func.func private @increment(%x: f32) -> f32 {
  %c = arith.constant 1.0 : f32
  %y = arith.addf %x, %c : f32
  return %y : f32
}

// -----

// expected-error @below {{changed what @sign_of_zero computes: result 0[}}
func.func @sign_of_zero(%x: tensor<64xf32>) -> tensor<64xf32> {
  %c = arith.constant dense<0.0> : tensor<64xf32>
  %y = arith.addf %x, %c : tensor<64xf32>
  return %y : tensor<64xf32>
}

// -----

// expected-error @below {{cannot verify semantics: no public function can be run}}
module {
  // expected-note @below {{@always_fails cannot be run: never true}}
  func.func @always_fails() {
    %false = arith.constant false
    cf.assert %false, "never true"
    return
  }
}
