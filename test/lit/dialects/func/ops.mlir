// RUN: irkit-opt %s --verify-roundtrip | FileCheck %s

// CHECK: func.func private @"two words"(f32 {irkit.name = "x"}, i1) -> (f32 {irkit.name = "y"})
func.func private @"two words"(f32 {irkit.name = "x"}, i1) -> (f32 {irkit.name = "y"})

// CHECK: func.func @calls(%arg0: f32, %arg1: i1) -> ((f32, i1) -> f32) attributes {no_inline} {
func.func @calls(%x: f32, %flag: i1) -> ((f32, i1) -> f32) attributes {no_inline} {
  // CHECK: %0 = call @"two words"(%arg0, %arg1) : (f32, i1) -> f32
  %0 = func.call @"two words"(%x, %flag) : (f32, i1) -> f32
  %1 = func.constant @"two words" : (f32, i1) -> f32
  scf.if %flag {
    // The prefix is implied only directly inside the function.
    // CHECK: func.call_indirect %1(%0, %arg1) : (f32, i1) -> f32
    %2 = func.call_indirect %1(%0, %flag) : (f32, i1) -> f32
  }
  return %1 : (f32, i1) -> f32
}
