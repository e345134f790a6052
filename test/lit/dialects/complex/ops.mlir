// RUN: irkit-opt %s --verify-roundtrip | FileCheck %s

func.func @numbers(%x: f32) -> f32 {
  // CHECK: complex.constant [1.000000e+00 : f32, -2.000000e+00 : f32] : complex<f32>
  %0 = complex.constant [1.0 : f32, -2.0 : f32] : complex<f32>
  %z = complex.create %x, %x : complex<f32>
  %1 = complex.bitcast %z : complex<f32> to i64
  %add = complex.add %z, %z : complex<f32>
  %sub = complex.sub %z, %z : complex<f32>
  %mul = complex.mul %z, %z : complex<f32>
  %div = complex.div %z, %z : complex<f32>
  %pow = complex.pow %z, %z : complex<f32>
  %atan2 = complex.atan2 %z, %z : complex<f32>
  %eq = complex.eq %z, %z : complex<f32>
  %neq = complex.neq %z, %z : complex<f32>
  %angle = complex.angle %z : complex<f32>
  %re = complex.re %z : complex<f32>
  %im = complex.im %z : complex<f32>
  %neg = complex.neg %z : complex<f32>
  %conj = complex.conj %z : complex<f32>
  %sign = complex.sign %z : complex<f32>
  %sqrt = complex.sqrt %z : complex<f32>
  %rsqrt = complex.rsqrt %z : complex<f32>
  %exp = complex.exp %z : complex<f32>
  %expm1 = complex.expm1 %z : complex<f32>
  %log = complex.log %z : complex<f32>
  %log1p = complex.log1p %z : complex<f32>
  %sin = complex.sin %z : complex<f32>
  %cos = complex.cos %z : complex<f32>
  %tan = complex.tan %z : complex<f32>
  %tanh = complex.tanh %z : complex<f32>
  // CHECK: complex.abs %1 fastmath<fast> : complex<f32>
  %abs = complex.abs %z fastmath<fast> : complex<f32>
  return %abs : f32
}

func.func @integer_parts() -> complex<i1> {
  // CHECK: complex.constant [true, false] : complex<i1>
  %0 = complex.constant [1 : i1, 0 : i1] : complex<i1>
  return %0 : complex<i1>
}
