// RUN: not irkit-opt %s --load-pass-plugin=%S/../plugins/Inputs/faulty.py -p 'func.func(cse,raises)' \
// RUN:   --mlir-pass-pipeline-crash-reproducer=%t.whole 2>&1 | FileCheck %s
// CHECK: error: pass 'raises'
// CHECK: note: reproducer written to

// RUN: FileCheck %s --check-prefix=WHOLE < %t.whole
// WHOLE-COUNT-2: arith.addi
// WHOLE: pipeline: "builtin.module(func.func(cse,raises))"

// RUN: not irkit-opt %t.whole --load-pass-plugin=%S/../plugins/Inputs/faulty.py --run-reproducer \
// RUN:   --mlir-pass-pipeline-crash-reproducer=%t.local --mlir-pass-pipeline-local-reproducer 2>&1 | FileCheck %s
// RUN: FileCheck %s --check-prefix=LOCAL < %t.local
// LOCAL: arith.addi
// LOCAL-NOT: arith.addi
// LOCAL: pipeline: "builtin.module(func.func(raises))"

// RUN: irkit-opt %s > %t.plain
// RUN: not irkit-opt %t.plain --run-reproducer 2>&1 | FileCheck %s --check-prefix=PLAIN
// PLAIN: is not a reproducer

func.func @main(%x: i32) -> (i32, i32) {
  %a = arith.addi %x, %x : i32
  %b = arith.addi %x, %x : i32
  return %a, %b : i32, i32
}
