// RUN: irkit-opt %s --plan-memory --canonicalize --verify-semantics | FileCheck %s

module attributes {irkit.target = {isa = "avx2", threads = 2}} {

// The third buffer takes the place of the first.
// CHECK-LABEL: func.func @chain
// CHECK-SAME: %arg2: memref<128xi8> {irkit.workspace}
// CHECK: memref.view %arg2[%c0][]
// CHECK: memref.view %arg2[%c64][]
// CHECK: memref.view %arg2[%c0][]
// CHECK-NOT: memref.dealloc
func.func @chain(%x: memref<16xf32>, %out: memref<16xf32>) {
  %a = memref.alloc() : memref<16xf32>
  %b = memref.alloc() : memref<16xf32>
  %c = memref.alloc() : memref<16xf32>
  linalg.abs ins(%x : memref<16xf32>) outs(%a : memref<16xf32>)
  linalg.negf ins(%a : memref<16xf32>) outs(%b : memref<16xf32>)
  linalg.exp ins(%b : memref<16xf32>) outs(%c : memref<16xf32>)
  memref.copy %c, %out : memref<16xf32> to memref<16xf32>
  memref.dealloc %c : memref<16xf32>
  return
}

// CHECK-LABEL: func.func @calls_share_a_workspace
// CHECK-SAME: memref<128xi8> {irkit.workspace}
// CHECK-COUNT-2: call @chain(%arg0, %arg0, %{{.*}})
func.func @calls_share_a_workspace(%x: memref<16xf32>) {
  func.call @chain(%x, %x) : (memref<16xf32>, memref<16xf32>) -> ()
  func.call @chain(%x, %x) : (memref<16xf32>, memref<16xf32>) -> ()
  return
}

// The next iteration reads %a again, so %b cannot have its place.
// CHECK-LABEL: func.func @live_throughout_a_loop
// CHECK-SAME: memref<128xi8> {irkit.workspace}
func.func @live_throughout_a_loop(%x: memref<16xf32>, %count: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = memref.alloc() : memref<16xf32>
  memref.copy %x, %a : memref<16xf32> to memref<16xf32>
  loop.for %i = %c0 to %count step %c1 {
    linalg.add ins(%a, %x : memref<16xf32>, memref<16xf32>) outs(%x : memref<16xf32>)
    %b = memref.alloc() : memref<16xf32>
    linalg.abs ins(%x : memref<16xf32>) outs(%b : memref<16xf32>)
    memref.copy %b, %x : memref<16xf32> to memref<16xf32>
  }
  return
}

// CHECK-LABEL: func.func @kernel(%arg0: memref<16xf32>)
// CHECK-NEXT: memref.alloca() {{.*}}alignment = 64
func.func @kernel(%x: memref<16xf32>) attributes {irkit.kernel} {
  %a = memref.alloc() : memref<16xf32>
  linalg.abs ins(%x : memref<16xf32>) outs(%a : memref<16xf32>)
  memref.copy %a, %x : memref<16xf32> to memref<16xf32>
  return
}

// Five iterations need 40000 bytes each, but only two of them run at once.
// CHECK-LABEL: func.func @scratch_for_each_thread
// CHECK-SAME: memref<80000xi8> {irkit.workspace}
// CHECK: loop.parallel (%{{.*}}) = (%c0) to (%c2)
// CHECK: memref.view {{.*}} to memref<10000xf32>
// CHECK: loop.for
// CHECK: } {irkit.tasks}
func.func @scratch_for_each_thread(%x: memref<5xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  loop.parallel (%i) = (%c0) to (%c5) step (%c1) {
    %scratch = memref.alloc() : memref<10000xf32>
    %element = memref.load %x[%i] : memref<5xf32>
    linalg.fill ins(%element : f32) outs(%scratch : memref<10000xf32>)
    %again = memref.load %scratch[%i] : memref<10000xf32>
    %negated = arith.negf %again : f32
    memref.store %negated, %x[%i] : memref<5xf32>
  }
  return
}

// CHECK-LABEL: func.func @dynamic(%arg0: memref<?xf32>)
// CHECK: %[[A:.*]] = memref.alloc(
// CHECK: memref.copy %[[A]]
// CHECK-NEXT: memref.dealloc %[[A]]
// CHECK-NEXT: linalg.exp
func.func @dynamic(%x: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %size = memref.dim %x, %c0 : memref<?xf32>
  %a = memref.alloc(%size) : memref<?xf32>
  linalg.abs ins(%x : memref<?xf32>) outs(%a : memref<?xf32>)
  memref.copy %a, %x : memref<?xf32> to memref<?xf32>
  linalg.exp ins(%x : memref<?xf32>) outs(%x : memref<?xf32>)
  return
}

// CHECK-LABEL: func.func @returned(%arg0: f32)
// CHECK-NEXT: memref.alloc()
// CHECK-NOT: memref.dealloc
func.func @returned(%value: f32) -> memref<4xf32> {
  %a = memref.alloc() : memref<4xf32>
  linalg.fill ins(%value : f32) outs(%a : memref<4xf32>)
  return %a : memref<4xf32>
}

}
