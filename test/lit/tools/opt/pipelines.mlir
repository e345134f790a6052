// RUN: irkit-opt %s --pass-pipeline='builtin.module(func.func(cse,canonicalize),inline{max-ops=9})' \
// RUN:   --dump-pass-pipeline 2>&1 | FileCheck %s
// CHECK: builtin.module(func.func(cse,canonicalize),inline{max-ops=9})
// CHECK: arith.constant 4 : i32

// RUN: irkit-opt -cse -inline='max-ops=9' -canonicalize -dump-pass-pipeline < %s 2>&1 | FileCheck %s --check-prefix=FLAGS
// FLAGS: builtin.module(cse,inline{max-ops=9},canonicalize)

// RUN: irkit-opt %s --cse --inline --cse --insert-after='cse#2=symbol-dce' --insert-before=inline=canonicalize \
// RUN:   --dump-pass-pipeline 2>&1 | FileCheck %s --check-prefix=INSERTED
// INSERTED: builtin.module(cse,canonicalize,inline,cse,symbol-dce)

// RUN: not irkit-opt %s --canonicalise 2>&1 | FileCheck %s --check-prefix=FLAG
// FLAG: error: unknown flag '--canonicalise'; did you mean '--canonicalize'?

// RUN: not irkit-opt %s --pass-pipeline='builtin.module(cse,inlin)' 2>&1 | FileCheck %s --check-prefix=PASS
// PASS: <pipeline>:1:20: error: unknown pass 'inlin'; did you mean 'inline'?

// RUN: not irkit-opt %s --pass-pipeline='builtin.module(func.func(inline))' 2>&1 | FileCheck %s --check-prefix=ANCHOR
// ANCHOR: error: pass 'inline' runs on 'builtin.module', not on 'func.func'

// RUN: not irkit-opt %s --cse --pass-pipeline='builtin.module(cse)' 2>&1 | FileCheck %s --check-prefix=BOTH
// BOTH: error: give only one of

// RUN: irkit-opt --list-passes | FileCheck %s --check-prefix=LIST
// LIST: --inline Replace calls
// LIST-NEXT: max-ops=<int> default: 1000000

// RUN: irkit-opt --show-dialects | FileCheck %s --check-prefix=DIALECTS
// DIALECTS: Available Dialects: {{.*}}arith,{{.*}}linalg,loop

func.func @main() -> i32 {
  %two = arith.constant 2 : i32
  %four = arith.addi %two, %two : i32
  return %four : i32
}
