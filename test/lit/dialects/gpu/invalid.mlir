// RUN: irkit-opt %s --split-input-file --verify-diagnostics

module attributes {gpu.container_module} {
  gpu.module @m {
    gpu.func @k(%x: f32) kernel {
      gpu.return
    }
  }
  func.func @f(%n: index, %x: f32) {
    // expected-error @+1 {{expects arguments of types (f32)}}
    gpu.launch_func @m::@k blocks in (%n, %n, %n) threads in (%n, %n, %n) args(%n : index)
    return
  }
}

// -----

module attributes {gpu.container_module} {
  gpu.module @m {
    gpu.func @k(%x: f32) {
      gpu.return
    }
  }
  func.func @f(%n: index, %x: f32) {
    // expected-error @+1 {{which is not a kernel}}
    gpu.launch_func @m::@k blocks in (%n, %n, %n) threads in (%n, %n, %n) args(%x : f32)
    return
  }
}

// -----

module attributes {gpu.container_module} {
  gpu.module @m {
    gpu.func @k(%x: f32) kernel {
      gpu.return
    }
  }
  func.func @f(%n: index, %x: f32) {
    // expected-error @+1 {{which is not defined}}
    gpu.launch_func @m::@other blocks in (%n, %n, %n) threads in (%n, %n, %n) args(%x : f32)
    return
  }
}

// -----

module {
  gpu.module @m {
    gpu.func @k(%x: f32) kernel {
      gpu.return
    }
  }
  func.func @f(%n: index, %x: f32) {
    // expected-error @+1 {{gpu.container_module}}
    gpu.launch_func @m::@k blocks in (%n, %n, %n) threads in (%n, %n, %n) args(%x : f32)
    return
  }
}

// -----

// expected-error @+1 {{expects its parent to be 'gpu.module'}}
gpu.func @k() {
  gpu.return
}

// -----

func.func @f() {
  // expected-error @+1 {{expected one of x, y, z}}
  %0 = gpu.thread_id w
  return
}

// -----

func.func @f(%m: memref<4x4xf32>, %n: i32) {
  // expected-error @+1 {{expects an element}}
  gpu.memset %m, %n : memref<4x4xf32>, i32
  return
}

// -----

func.func @f(%a: !gpu.mma_matrix<16x8xf16, "AOp">, %b: !gpu.mma_matrix<16x16xf16, "BOp">, %c: !gpu.mma_matrix<16x16xf16, "COp">) {
  // expected-error @+1 {{do not make a matrix product}}
  %0 = gpu.subgroup_mma_compute %a, %b, %c : !gpu.mma_matrix<16x8xf16, "AOp">, !gpu.mma_matrix<16x16xf16, "BOp"> -> !gpu.mma_matrix<16x16xf16, "COp">
  return
}
