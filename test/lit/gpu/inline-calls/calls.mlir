// RUN: irkit-opt %s --gpu-inline-calls --verify-semantics | FileCheck %s

// CHECK-NOT: @magnitude
func.func private @magnitude(%x: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %is_negative = arith.cmpi slt, %x, %zero : i32
  cf.cond_br %is_negative, ^negate, ^keep
^negate:
  %y = arith.subi %zero, %x : i32
  return %y : i32
^keep:
  return %x : i32
}

// CHECK-LABEL: func.func @from_threads
// CHECK: loop.parallel
// CHECK: loop.execute_region -> i32
// CHECK-COUNT-2: loop.yield
func.func @from_threads(%x: memref<8xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  loop.parallel (%i) = (%c0) to (%c8) step (%c1) {
    %0 = memref.load %x[%i] : memref<8xi32>
    %1 = func.call @magnitude(%0) : (i32) -> i32
    memref.store %1, %x[%i] : memref<8xi32>
  }
  return
}

func.func private @fill_two(%value: f32, %y: memref<2xf32>) attributes {irkit.kernel} {
  linalg.fill ins(%value : f32) outs(%y : memref<2xf32>)
  return
}

func.func private @fill_many(%value: f32, %y: memref<100xf32>) attributes {irkit.kernel} {
  linalg.fill ins(%value : f32) outs(%y : memref<100xf32>)
  return
}

// CHECK-LABEL: func.func @kernels
// CHECK-NEXT: linalg.fill {{.*}} memref<2xf32>
// CHECK-NEXT: call @fill_many
// CHECK-NEXT: memref.load
// CHECK-NEXT: linalg.fill {{.*}} memref<100xf32>
func.func @kernels(%on_host: f32, %x: memref<f32>, %a: memref<2xf32>, %b: memref<100xf32>, %c: memref<100xf32>) {
  call @fill_two(%on_host, %a) : (f32, memref<2xf32>) -> ()
  call @fill_many(%on_host, %b) : (f32, memref<100xf32>) -> ()
  %on_device = memref.load %x[] : memref<f32>
  call @fill_many(%on_device, %c) : (f32, memref<100xf32>) -> ()
  return
}
