// RUN: irkit-opt %s --split-input-file --verify-diagnostics

// Upstream accepts this loop, which has no trip count.
func.func @f() {
  // expected-error @+1 {{constant steps to be positive}}
  scf.forall (%i) = (0) to (8) step (0) {}
  return
}
