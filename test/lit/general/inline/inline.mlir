// RUN: irkit-opt %s --inline --verify-semantics --split-input-file --verify-diagnostics | FileCheck %s
// RUN: irkit-opt %s --inline=max-ops=1 --split-input-file | FileCheck %s --check-prefix=LIMITED

// CHECK-NOT: @twice
// CHECK-LABEL: func.func @main
// CHECK-NEXT: %[[A:.*]] = arith.addi
// CHECK-NEXT: %[[B:.*]] = arith.addi %[[A]], %[[A]]
// CHECK-NEXT: return %[[B]]
// CHECK-NOT: @four_times
// CHECK: @never_called
// LIMITED: call @four_times
func.func private @twice(%x: i32) -> i32 {
  %y = arith.addi %x, %x : i32
  return %y : i32
}
func.func @main(%x: i32) -> i32 {
  %y = call @four_times(%x) : (i32) -> i32
  return %y : i32
}
func.func private @four_times(%x: i32) -> i32 {
  %y = call @twice(%x) : (i32) -> i32
  %z = call @twice(%y) : (i32) -> i32
  return %z : i32
}
func.func private @never_called() {
  return
}

// -----

// CHECK-LABEL: func.func @calls_that_stay
// CHECK-NEXT: call @kernel
// CHECK-NEXT: call @count_down
func.func @calls_that_stay(%x: index) -> index {
  // expected-remark @below {{@kernel is not inlined: it is a kernel}}
  %y = call @kernel(%x) : (index) -> index
  // expected-remark @below {{it is recursive}}
  %z = call @count_down(%y) : (index) -> index
  return %z : index
}
func.func private @kernel(%x: index) -> index attributes {irkit.kernel} {
  return %x : index
}
func.func private @count_down(%n: index) -> index {
  %one = arith.constant 1 : index
  %more = arith.cmpi sgt, %n, %one : index
  %r = loop.if %more -> index {
    %less = arith.subi %n, %one : index
    // expected-remark @below {{it is recursive}}
    %rest = func.call @count_down(%less) : (index) -> index
    loop.yield %rest : index
  } else {
    loop.yield %n : index
  }
  return %r : index
}
