// RUN: irkit-opt %s --set-target --verify-semantics | FileCheck %s --check-prefix=OWN
// RUN: irkit-opt %s --set-target='cpu=neon threads=4' --verify-semantics | FileCheck %s --check-prefix=NEON
// RUN: not irkit-opt %s --set-target='cpu=avx521' 2>&1 | FileCheck %s --check-prefix=MISSPELT
// RUN: not irkit-opt %s --set-target='threads=-1' 2>&1 | FileCheck %s --check-prefix=NEGATIVE

// The module's own entries stay, and the description of its CPU gives the rest.
// OWN: irkit.target = {isa = "avx2",
// OWN-SAME: l2_bytes = 4096 : i64, registers = 16 : i64, threads = 3 : i64, vector_bytes = 32 : i64}

// NEON: irkit.target = {isa = "neon",
// NEON-SAME: l2_bytes = 524288 : i64, registers = 32 : i64, threads = 4 : i64, vector_bytes = 16 : i64}

// MISSPELT: error: unknown CPU 'avx521'; did you mean 'avx512'?
// NEGATIVE: error: the number of threads cannot be -1
module attributes {irkit.target = {isa = "avx2", l2_bytes = 4096, threads = 3}} {
  func.func @main(%x: f32) -> f32 {
    return %x : f32
  }
}
