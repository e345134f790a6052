// RUN: irkit-translate --mlir-to-dot %s | FileCheck %s --check-prefix=OPS
// RUN: irkit-opt %s --convert-tf-to-linalg --form-kernels --mlir-print-debuginfo \
// RUN:   | irkit-translate --mlir-to-dot | FileCheck %s --check-prefix=KERNELS
// RUN: irkit-opt %s --lower-to-c --memory-report -o %t 2>&1 | FileCheck %s --check-prefix=MEMORY
// RUN: not irkit-translate --mlir-to-dot %t 2>&1 | FileCheck %s --check-prefix=TOO-LATE
// RUN: not irkit-opt %s --cse --memory-report 2>&1 | FileCheck %s --check-prefix=TOO-EARLY

// OPS: digraph irkit {
// OPS: n1 [shape=box, label="tf.MatMul\na\"b\\N&amp;"];
// OPS: n1 -> n2 [label="tensor<32x32xf32>"];

// KERNELS: label="kernel_{{.*}}\na\"b\\N&amp;\nrelu"];
// KERNELS-COUNT-2: label="kernel_
// KERNELS-NOT: label="kernel_

// MEMORY: @main: a workspace of 8,192 bytes
// MEMORY-NEXT: peak: 8,192 bytes, live during kernel_
// MEMORY: 4,096 0 memref<32x32xf32> 'relu'
// MEMORY-NEXT: 4,096 4,096 memref<32x32xf32> 'second'

// TOO-LATE: error: the module has no public function on tensors; draw it before it is bufferized
// TOO-EARLY: error: --memory-report needs the pass plan-memory to run on a public function

!matrix = tensor<32x32xf32>

func.func @main(%x: !matrix) -> !matrix {
  %0 = "tf.MatMul"(%x, %x) : (!matrix, !matrix) -> !matrix loc("a\"b\\N&")
  %1 = "tf.Relu"(%0) : (!matrix) -> !matrix loc("relu")
  %2 = "tf.MatMul"(%1, %1) : (!matrix, !matrix) -> !matrix loc("second")
  %3 = "tf.MatMul"(%2, %x) : (!matrix, !matrix) -> !matrix loc("third")
  return %3 : !matrix
}
