// RUN: not irkit-opt %s --load-pass-plugin=%S/Inputs/faulty.py --raises 2>&1 | FileCheck %s --check-prefix=RAISES
// RAISES-NOT: Traceback
// RAISES: faulty.py:12:9: error: pass 'raises' of plugin '{{.*}}faulty.py' failed: KeyError: 'no such thing'
// RAISES-NEXT: raise KeyError

// A plugin's pass is verified even when the built-in ones are not.
// RUN: not irkit-opt %s --load-pass-plugin=%S/Inputs/faulty.py --breaks-types --verify-each=false 2>&1 | FileCheck %s --check-prefix=INVALID
// INVALID: errors.mlir:{{[0-9]+}}:{{[0-9]+}}: error: 'arith.addf' op
// INVALID: note: pass 'breaks-types' of plugin '{{.*}}faulty.py' left the IR invalid

// RUN: not irkit-opt %s --load-pass-plugin=%S/Inputs/raising_pattern.py --canonicalize 2>&1 | FileCheck %s --check-prefix=PATTERN
// PATTERN: error: pattern 'third_operand' of plugin '{{.*}}raising_pattern.py' failed: IndexError

// RUN: not irkit-opt %s --load-pass-plugin=%S/Inputs/clashes.py 2>&1 | FileCheck %s --check-prefix=CLASH
// CLASH: clashes.py:6:{{[0-9]+}}: error: loading plugin '{{.*}}clashes.py' failed: a pass named 'cse' is already registered

// RUN: not irkit-opt %s --load-dialect-plugin=%S/Inputs/raises_on_load.py 2>&1 | FileCheck %s --check-prefix=LOAD
// LOAD: raises_on_load.py:3:1: error: loading plugin '{{.*}}' failed: RuntimeError: not today

// RUN: echo "x = = 1" > %t.py
// RUN: not irkit-opt %s --load-pass-plugin=%t.py 2>&1 | FileCheck %s --check-prefix=SYNTAX
// SYNTAX: .py:1:5: error: loading plugin '{{.*}}' failed: SyntaxError

// RUN: not irkit-opt %s --load-pass-plugin=absent.py 2>&1 | FileCheck %s --check-prefix=ABSENT
// ABSENT: error: cannot find plugin 'absent.py'

func.func @main(%x: f32) -> f32 {
  %y = arith.addf %x, %x : f32
  return %y : f32
}
