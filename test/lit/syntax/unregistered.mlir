// RUN: irkit-opt %s --verify-roundtrip --allow-unregistered-dialect | FileCheck %s

// Properties stay apart from attributes, and a region of one block may be a graph.
// CHECK: %0:2 = "other.graph"() <{kept = 1 : i64}> ({
// CHECK-NEXT: %1 = "other.node"(%2) : (i1) -> i1
// CHECK: }, {
// CHECK-NEXT: }) {dropped} : () -> (i1, i2)
%first, %second = "other.graph"() <{kept = 1}> ({
  %a = "other.node"(%b) : (i1) -> i1
  %b = "other.node"(%a) : (i1) -> i1
}, {}) {dropped} : () -> (i1, i2)

func.func @branches() {
  // CHECK: "other.jump"()[^bb1] : () -> ()
  "other.jump"()[^next] : () -> ()
^next:
  "other.exit"() : () -> ()
}
