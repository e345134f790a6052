// RUN: irkit-opt %s --verify-roundtrip | FileCheck %s

func.func @branches(%flag: i1, %n: i32) -> i32 {
  cf.assert %flag, "must hold"
  // CHECK: cf.cond_br %arg0 weights([3, 1]), ^bb2(%arg1 : i32), ^bb3
  cf.cond_br %flag weights([3, 1]), ^choose(%n : i32), ^again
^exit:
  // A value may be used above the block that defines it.
  // CHECK: return %0 : i32
  return %chosen : i32
^choose(%chosen: i32):
  // CHECK: cf.switch %0 : i32, [default: ^bb1, -1: ^bb2(%arg1 : i32), 7: ^bb3]
  cf.switch %chosen : i32, [default: ^exit, -1: ^choose(%n : i32), 7: ^again]
^again:
  cf.br ^choose(%n : i32)
}
