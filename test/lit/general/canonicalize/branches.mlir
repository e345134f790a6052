// RUN: irkit-opt %s --canonicalize --verify-semantics | FileCheck %s

// CHECK-LABEL: func.func @known_condition
// CHECK-NEXT: cf.br ^[[TAKEN:.*]](
// CHECK-NEXT: ^[[TAKEN]](
// CHECK-NEXT: return
// CHECK-NEXT: }
func.func @known_condition(%x: i32) -> i32 {
  %false = arith.constant false
  %square = arith.muli %x, %x : i32
  cf.cond_br %false, ^never, ^done(%x : i32)
^never:
  cf.br ^done(%square : i32)
^done(%r: i32):
  return %r : i32
}

// CHECK-LABEL: func.func @unknown_condition
// CHECK-NEXT: cf.assert
// CHECK-NEXT: cf.cond_br
func.func @unknown_condition(%c: i1, %x: i32, %y: i32) -> i32 {
  cf.assert %c, "may fail"
  cf.cond_br %c, ^done(%x : i32), ^done(%y : i32)
^done(%r: i32):
  return %r : i32
}
