// RUN: irkit-opt %s --expand-ops --verify-semantics | FileCheck %s

// CHECK-LABEL: func.func @switch
// CHECK: arith.cmpi eq, %arg0, %c0
// CHECK-NEXT: loop.if
// CHECK: else
// CHECK: arith.cmpi eq, %arg0, %c1
// CHECK-NOT: memref.rank
// CHECK-NOT: loop.execute_region
func.func @switch(%k: index, %x: memref<2x2x2xf32>) -> index {
  %0 = loop.index_switch %k -> index
  case 0 {
    %c9 = arith.constant 9 : index
    loop.yield %c9 : index
  }
  case 1 {
    %rank = loop.execute_region -> index {
      %1 = memref.rank %x : memref<2x2x2xf32>
      loop.yield %1 : index
    }
    loop.yield %rank : index
  }
  default {
    loop.yield %k : index
  }
  return %0 : index
}

// CHECK-LABEL: func.func @carry
// CHECK-NEXT: %[[SUM:.*]] = arith.addi
// CHECK-NEXT: arith.cmpi ult, %[[SUM]], %arg0
func.func @carry(%a: vector<16xi8>, %b: vector<16xi8>) -> vector<16xi1> {
  %sum, %carry = arith.addui_extended %a, %b : vector<16xi8>, vector<16xi1>
  return %carry : vector<16xi1>
}

// CHECK-LABEL: func.func @branches
// CHECK-NEXT: loop.execute_region
func.func @branches(%x: i32) -> i32 {
  %0 = loop.execute_region -> i32 {
    cf.br ^end
  ^end:
    loop.yield %x : i32
  }
  return %0 : i32
}

// CHECK-LABEL: func.func @stack
// CHECK-NEXT: memref.alloc(%arg0)
// CHECK-NEXT: memref.alloca()
func.func @stack(%n: index) {
  %dynamic = memref.alloca(%n) : memref<?xf32>
  %static = memref.alloca() : memref<4xf32>
  return
}
