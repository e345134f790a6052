// RUN: irkit-opt %s --cse --verify-semantics | FileCheck %s

// CHECK-LABEL: func.func @commutative
// CHECK-NEXT: %[[SUM:.*]] = arith.addi
// CHECK-NEXT: %[[A:.*]] = arith.subi
// CHECK-NEXT: %[[B:.*]] = arith.subi
// CHECK-NEXT: return %[[SUM]], %[[SUM]], %[[A]], %[[B]]
func.func @commutative(%x: i32, %y: i32) -> (i32, i32, i32, i32) {
  %a = arith.addi %x, %y : i32
  %b = arith.addi %y, %x : i32
  %c = arith.subi %x, %y : i32
  %d = arith.subi %y, %x : i32
  return %a, %b, %c, %d : i32, i32, i32, i32
}

// CHECK-LABEL: func.func @scopes
// CHECK-NEXT: %[[OUTER:.*]] = arith.addi
// CHECK-NEXT: loop.if
// CHECK-NEXT: arith.muli %[[OUTER]]
// CHECK: else
// CHECK-NEXT: arith.muli %[[OUTER]]
// CHECK: arith.muli %[[OUTER]]
func.func @scopes(%c: i1, %x: i32) -> (i32, i32) {
  %outer = arith.addi %x, %x : i32
  %r = loop.if %c -> i32 {
    %inner = arith.addi %x, %x : i32
    %a = arith.muli %inner, %x : i32
    loop.yield %a : i32
  } else {
    %b = arith.muli %outer, %x : i32
    loop.yield %b : i32
  }
  %after = arith.muli %outer, %x : i32
  return %r, %after : i32, i32
}

// CHECK-LABEL: func.func @blocks
// CHECK-NEXT: %[[ENTRY:.*]] = arith.addi
// CHECK: arith.muli %[[ENTRY]]
// CHECK: arith.muli %[[ENTRY]]
func.func @blocks(%c: i1, %x: i32) -> i32 {
  %entry = arith.addi %x, %x : i32
  cf.cond_br %c, ^left, ^right
^left:
  %again = arith.addi %x, %x : i32
  %a = arith.muli %again, %x : i32
  return %a : i32
^right:
  %b = arith.muli %entry, %x : i32
  return %b : i32
}

// CHECK-LABEL: func.func @regions
// CHECK: %[[FIRST:.*]] = tensor.pad
// CHECK: %[[OTHER:.*]] = tensor.pad
// CHECK-NOT: tensor.pad
// CHECK: return %[[FIRST]], %[[FIRST]], %[[OTHER]]
func.func @regions(%t: tensor<2xf32>, %x: f32, %y: f32) -> (tensor<3xf32>, tensor<3xf32>, tensor<3xf32>) {
  %a = tensor.pad %t low[1] high[0] { ^bb0(%i: index): tensor.yield %x : f32 } : tensor<2xf32> to tensor<3xf32>
  %b = tensor.pad %t low[1] high[0] { ^bb0(%i: index): tensor.yield %x : f32 } : tensor<2xf32> to tensor<3xf32>
  %c = tensor.pad %t low[1] high[0] { ^bb0(%i: index): tensor.yield %y : f32 } : tensor<2xf32> to tensor<3xf32>
  return %a, %b, %c : tensor<3xf32>, tensor<3xf32>, tensor<3xf32>
}

// CHECK-LABEL: func.func @memory
// CHECK-COUNT-2: memref.alloc
// CHECK-COUNT-2: memref.load
func.func @memory(%x: f32, %y: f32) -> (f32, f32) {
  %a = memref.alloc() : memref<f32>
  %b = memref.alloc() : memref<f32>
  memref.store %x, %a[] : memref<f32>
  memref.store %y, %b[] : memref<f32>
  %before = memref.load %a[] : memref<f32>
  memref.copy %b, %a : memref<f32> to memref<f32>
  %after = memref.load %a[] : memref<f32>
  return %before, %after : f32, f32
}
