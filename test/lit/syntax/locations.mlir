// RUN: irkit-opt %s --mlir-print-debuginfo | FileCheck %s
// RUN: irkit-opt %s | FileCheck %s --check-prefix=PLAIN

// PLAIN-NOT: loc(
#early = loc("model.py":3:4)
func.func @f(%x: f32 loc("x")) {
  // CHECK: loc("{{.*}}locations.mlir":8:8)
  %0 = arith.negf %x : f32
  // CHECK: loc(unknown)
  %1 = arith.negf %x : f32 loc(unknown)
  // CHECK: loc(callsite("inner" at "outer"("model.py":3:4)))
  %2 = arith.negf %x : f32 loc(callsite("inner" at "outer"(#early)))
  // CHECK: loc(fused<"why">["a", "model.py":1:2 to :9])
  return loc(#late)
}
#late = loc(fused<"why">["a", "model.py":1:2 to :9])
