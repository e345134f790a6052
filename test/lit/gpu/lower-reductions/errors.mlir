// RUN: irkit-opt %s --gpu-lower-reductions --split-input-file --verify-diagnostics

func.func @outside_a_kernel(%x: f32) -> f32 {
  // expected-error @+1 {{must be in a 'gpu.launch' or a 'gpu.func'}}
  %0 = gpu.all_reduce add %x {} : (f32) -> f32
  return %0 : f32
}

// -----

func.func @wider_than_a_warp(%x: f32) -> f32 {
  // expected-error @+1 {{powers of 2, within 32 lanes}}
  %0 = gpu.subgroup_reduce add %x cluster(size = 64) : (f32) -> f32
  return %0 : f32
}

// -----

func.func @bits_of_floats(%x: f32) -> f32 {
  // expected-error @+1 {{cannot combine values of type f32 by 'xor'}}
  %0 = gpu.subgroup_reduce xor %x : (f32) -> f32
  return %0 : f32
}
