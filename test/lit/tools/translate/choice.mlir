// RUN: irkit-translate -export-upstream < %s | FileCheck %s
// CHECK: scf.if

// RUN: not irkit-translate %s 2>&1 | FileCheck %s --check-prefix=NONE
// NONE: error: give exactly one of {{.*}}--import-tf

// RUN: not irkit-translate %s --mlir-to-cc 2>&1 | FileCheck %s --check-prefix=MISSPELT
// MISSPELT: did you mean '--mlir-to-c'?

// RUN: not irkit-translate %s --import-tf --tf-input-arrays=x --tf-input-shapes=1,two 2>&1 | FileCheck %s --check-prefix=SHAPE
// SHAPE: error: --tf-input-shapes has 'two'

// RUN: irkit-translate --help | FileCheck %s --check-prefix=HELP
// HELP: --mlir-to-c The result of

func.func @main(%c: i1) {
  loop.if %c {
    cf.assert %c, "taken"
  }
  return
}
