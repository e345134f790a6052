// RUN: irkit-opt %s --cse --canonicalize --mlir-print-ir-before=cse --mlir-print-ir-after-all -o %t 2>&1 | FileCheck %s
// CHECK: // -----// IR Dump Before CSE (cse) //----- //
// CHECK-COUNT-2: arith.addi
// CHECK: IR Dump After CSE (cse)
// CHECK-NOT: Before
// CHECK: IR Dump After Canonicalize (canonicalize)

// RUN: irkit-opt %s -p 'func.func(cse,cse)' --mlir-print-ir-after-change --mlir-print-ir-module-scope -o %t 2>&1 \
// RUN:   | FileCheck %s --check-prefix=CHANGE
// CHANGE: IR Dump After CSE (cse) ('func.func' operation: @main)
// CHANGE-NEXT: module
// CHANGE-NOT: IR Dump

// RUN: not irkit-opt %s --load-pass-plugin=%S/../plugins/Inputs/faulty.py --cse --raises --mlir-print-ir-after-failure 2>&1 \
// RUN:   | FileCheck %s --check-prefix=FAILURE
// FAILURE-NOT: IR Dump After CSE
// FAILURE: IR Dump After Raises Failed (raises)

// RUN: irkit-opt %s --cse --mlir-print-ir-after-all --mlir-print-ir-tree-dir=%t.dumps -o %t
// RUN: FileCheck %s --check-prefix=TREE < %t.dumps/000_after_cse.mlir
// TREE: IR Dump After CSE

// RUN: irkit-opt %s --cse --mlir-timing --mlir-pass-statistics -o %t 2>&1 | FileCheck %s --check-prefix=REPORTS
// REPORTS: Pass statistics report
// REPORTS: (S) 1 merged ops
// REPORTS: Execution time report
// REPORTS: %) Parser
// REPORTS-NEXT: %) cse
// REPORTS: %) Total

// RUN: irkit-opt %s --inline --remarks -o %t 2>&1 | FileCheck %s --check-prefix=REMARK
// REMARK: instruments.mlir:{{[0-9]+}}:{{[0-9]+}}: remark: @elsewhere is not inlined: it has no body
// RUN: irkit-opt %s --inline --remarks-filter=linalg 2>&1 | FileCheck %s --check-prefix=QUIET
// QUIET-NOT: remark

func.func private @elsewhere(i32, i32)

func.func @main(%x: i32) {
  %a = arith.addi %x, %x : i32
  %b = arith.addi %x, %x : i32
  call @elsewhere(%a, %b) : (i32, i32) -> ()
  return
}
