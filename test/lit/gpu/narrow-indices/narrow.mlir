// RUN: irkit-opt %s --gpu-narrow-indices --verify-semantics --verify-diagnostics | FileCheck %s

// The offset comes from a loop of the host, through a call.
// CHECK-LABEL: gpu.func @small
// CHECK-SAME: irkit.index_bits = 32
// CHECK: affine.apply {{.*}} {irkit.nonnegative}
// CHECK: affine.apply
// CHECK-NOT: irkit.nonnegative
// CHECK: arith.remui
// CHECK: arith.remsi
module attributes {gpu.container_module} {
  gpu.module @device {
    gpu.func @small(%y: memref<3x14xindex>, %row: index) kernel {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c5 = arith.constant 5 : index
      %i = gpu.global_id x
      %up = affine.apply affine_map<(i, r) -> ((i + r) floordiv 7)>(%i, %row)
      %down = affine.apply affine_map<(i, r) -> ((r - i) floordiv 7)>(%i, %row)
      %rest = arith.remsi %up, %c5 : index
      %signed = arith.remsi %down, %c5 : index
      %largest = loop.for %k = %c0 to %i step %c1 iter_args(%so_far = %signed) -> index {
        %next = arith.maxsi %so_far, %k : index
        loop.yield %next : index
      }
      %sum = arith.addi %rest, %largest : index
      memref.store %sum, %y[%row, %i] : memref<3x14xindex>
      gpu.return
    }
  }
  func.func private @one_row(%y: memref<3x14xindex>, %row: index) {
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c7 = arith.constant 7 : index
    gpu.launch_func @device::@small blocks in (%c2, %c1, %c1) threads in (%c7, %c1, %c1)
        args(%y : memref<3x14xindex>, %row : index)
    return
  }
  func.func @main(%y: memref<3x14xindex>) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c3 = arith.constant 3 : index
    loop.for %row = %c0 to %c3 step %c1 {
      func.call @one_row(%y, %row) : (memref<3x14xindex>, index) -> ()
    }
    return
  }

  // CHECK-LABEL: gpu.module @wide
  // CHECK-NOT: irkit.index_bits
  gpu.module @wide {
    // expected-remark@+1 {{memref<65536x32769xi8> may have 2^31 elements}}
    gpu.func @large(%x: memref<65536x32769xi8>) kernel {
      gpu.return
    }
    // expected-remark@+1 {{memref<?xf32> may have 2^31 elements}}
    gpu.func @dynamic(%x: memref<?xf32>) kernel {
      gpu.return
    }
    gpu.func @any_grid() kernel {
      // expected-remark@+1 {{an index may not fit}}
      %i = gpu.global_id x
      gpu.return
    }
    gpu.func @large_part() kernel attributes {known_block_size = array<i32: 4, 1, 1>} {
      %t = gpu.thread_id x
      // expected-remark@+1 {{a part of an index may not fit}}
      %i = affine.apply affine_map<(t) -> ((t * 1073741825) mod 3)>(%t)
      gpu.return
    }
    gpu.func @growing() kernel {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c40 = arith.constant 40 : index
      // expected-remark@+1 {{an index may not fit}}
      %power = loop.for %k = %c0 to %c40 step %c1 iter_args(%so_far = %c1) -> index {
        %next = arith.addi %so_far, %so_far : index
        loop.yield %next : index
      }
      gpu.return
    }
    gpu.func @last_step() kernel {
      %c0 = arith.constant 0 : index
      %step = arith.constant 2000000000 : index
      %end = arith.constant 2000000001 : index
      // expected-remark@+1 {{a loop's last step may not fit}}
      loop.for %k = %c0 to %end step %step {
      }
      gpu.return
    }
    gpu.func @unsigned() kernel {
      %minus = arith.constant -1 : index
      // expected-remark@+1 {{a negative index may be taken as unsigned}}
      %all_ones = arith.index_castui %minus : index to i64
      gpu.return
    }
  }
}
