// RUN: irkit-opt %s --verify-roundtrip | FileCheck %s

module attributes {irkit.keep_node_names} {
  func.func @f(%x: f32, %flag: i1) {
    // CHECK: arith.negf %arg0 : f32 loc(fused["conv", "relu"])
    %0 = arith.negf %x : f32 loc(fused["conv"("model.py":1:1), "relu"])
    loop.if %flag {
      // An op inside another is named only where it differs.
      // CHECK: arith.negf %0 : f32{{$}}
      // CHECK: arith.negf %1 : f32 loc("other")
      // CHECK: } loc("branch")
      %1 = arith.negf %0 : f32 loc("branch")
      %2 = arith.negf %1 : f32 loc("other")
    } loc("branch")
    return
  }
}
