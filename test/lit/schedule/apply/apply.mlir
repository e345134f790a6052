// RUN: irkit-opt %s --set-target=cpu=avx2 --select-schedule --apply-schedules=file=%S/Inputs/schedules.json \
// RUN:   --verify-semantics | FileCheck %s

// The file knows the kernel by what it computes, whatever its name.
// CHECK-LABEL: func @known
// CHECK: irkit.schedule = {lanes = 4 : i64, levels = [{kind = "register", sizes = [12]}]}
func.func @known(%x: tensor<64xf32>) -> tensor<64xf32> attributes {irkit.kernel} {
  %empty = tensor.empty() : tensor<64xf32>
  %0 = linalg.exp ins(%x : tensor<64xf32>) outs(%empty : tensor<64xf32>) -> tensor<64xf32>
  return %0 : tensor<64xf32>
}

// CHECK-LABEL: func @other_size
// CHECK: irkit.schedule = {lanes = 8 : i64
func.func @other_size(%x: tensor<32xf32>) -> tensor<32xf32> attributes {irkit.kernel} {
  %empty = tensor.empty() : tensor<32xf32>
  %0 = linalg.exp ins(%x : tensor<32xf32>) outs(%empty : tensor<32xf32>) -> tensor<32xf32>
  return %0 : tensor<32xf32>
}
