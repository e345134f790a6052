// RUN: irkit-opt %s --sccp --verify-semantics | FileCheck %s

// Folding alone cannot see that the carried value never leaves 1.
// CHECK-LABEL: func.func @loop
// CHECK-DAG: %[[ONE:.*]] = arith.constant 1 : i32
// CHECK: %[[R:.*]]:2 = loop.for
// CHECK-NOT: arith.muli
// CHECK: arith.addi
// CHECK: return %[[ONE]], %[[R]]#1
func.func @loop(%n: index) -> (i32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1 : i32
  %r:2 = loop.for %i = %c0 to %n step %c1 iter_args(%a = %one, %b = %one) -> (i32, i32) {
    %square = arith.muli %a, %a : i32
    %sum = arith.addi %b, %a : i32
    loop.yield %square, %sum : i32, i32
  }
  return %r#0, %r#1 : i32, i32
}

// CHECK-LABEL: func.func @branch_never_taken
// CHECK-DAG: %[[SEVEN:.*]] = arith.constant 7 : i32
// CHECK: return %[[SEVEN]]
func.func @branch_never_taken(%x: i32) -> i32 {
  %true = arith.constant true
  %seven = arith.constant 7 : i32
  cf.cond_br %true, ^join(%seven : i32), ^other
^other:
  cf.br ^join(%x : i32)
^join(%r: i32):
  return %r : i32
}

// CHECK-LABEL: func.func @while_and_if
// CHECK-DAG: %[[TWO:.*]] = arith.constant 2 : i32
// CHECK: %[[R:.*]]:2 = loop.while
// CHECK: return %[[R]]#0, %[[TWO]]
func.func @while_and_if(%x: i32) -> (i32, i32) {
  %two = arith.constant 2 : i32
  %limit = arith.constant 9 : i32
  %r:2 = loop.while (%i = %x, %step = %two) : (i32, i32) -> (i32, i32) {
    %more = arith.cmpi slt, %i, %limit : i32
    loop.condition(%more) %i, %step : i32, i32
  } do {
  ^bb0(%i: i32, %step: i32):
    %is_two = arith.cmpi eq, %step, %two : i32
    %next_step = loop.if %is_two -> i32 {
      loop.yield %step : i32
    } else {
      loop.yield %i : i32
    }
    %next = arith.addi %i, %step : i32
    loop.yield %next, %next_step : i32, i32
  }
  return %r#0, %r#1 : i32, i32
}

// CHECK-LABEL: func.func private @always_three
// CHECK-NOT: arith.muli
// CHECK-LABEL: func.func @called_from_anywhere
// CHECK-NEXT: arith.muli
// CHECK-LABEL: func.func @calls
// CHECK-DAG: %[[NINE:.*]] = arith.constant 9 : i32
// CHECK: %[[OTHER:.*]] = call @called_from_anywhere
// CHECK: return %[[NINE]], %[[OTHER]]
func.func private @always_three(%x: i32) -> i32 {
  %y = arith.muli %x, %x : i32
  return %y : i32
}
func.func @called_from_anywhere(%x: i32) -> i32 {
  %y = arith.muli %x, %x : i32
  return %y : i32
}
func.func @calls() -> (i32, i32) {
  %three = arith.constant 3 : i32
  %a = call @always_three(%three) : (i32) -> i32
  %b = call @called_from_anywhere(%three) : (i32) -> i32
  return %a, %b : i32, i32
}
