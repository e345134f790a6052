// RUN: irkit-opt %s --linalg-tile --split-input-file --verify-diagnostics

func.func @not_a_dictionary(%a: memref<4x4xf32>, %x: memref<4xf32>, %y: memref<4xf32>) {
  // expected-error @+1 {{a schedule must be a dictionary}}
  linalg.matvec {irkit.schedule = 8}
      ins(%a, %x : memref<4x4xf32>, memref<4xf32>) outs(%y : memref<4xf32>)
  return
}

// -----

func.func @misspelt(%a: memref<4x4xf32>, %x: memref<4xf32>, %y: memref<4xf32>) {
  // expected-error @+1 {{unknown entry 'lane'; did you mean 'lanes'?}}
  linalg.matvec {irkit.schedule = {lane = 8}}
      ins(%a, %x : memref<4x4xf32>, memref<4xf32>) outs(%y : memref<4xf32>)
  return
}

// -----

func.func @not_a_list(%a: memref<4x4xf32>, %x: memref<4xf32>, %y: memref<4xf32>) {
  // expected-error @+1 {{'unroll' must be a list}}
  linalg.matvec {irkit.schedule = {unroll = 2}}
      ins(%a, %x : memref<4x4xf32>, memref<4xf32>) outs(%y : memref<4xf32>)
  return
}

// -----

func.func @negative(%a: memref<4x4xf32>, %x: memref<4xf32>, %y: memref<4xf32>) {
  // expected-error @+1 {{'lanes' takes integers that are not negative}}
  linalg.matvec {irkit.schedule = {lanes = -8}}
      ins(%a, %x : memref<4x4xf32>, memref<4xf32>) outs(%y : memref<4xf32>)
  return
}

// -----

func.func @no_sizes(%a: memref<4x4xf32>, %x: memref<4xf32>, %y: memref<4xf32>) {
  // expected-error @+1 {{a level needs 'kind' and 'sizes'}}
  linalg.matvec {irkit.schedule = {levels = [{kind = "cache"}]}}
      ins(%a, %x : memref<4x4xf32>, memref<4xf32>) outs(%y : memref<4xf32>)
  return
}

// -----

func.func @unknown_kind(%a: memref<4x4xf32>, %x: memref<4xf32>, %y: memref<4xf32>) {
  // expected-error @+1 {{a level's kind must be 'parallel', 'cache' or 'register'}}
  linalg.matvec {irkit.schedule = {levels = [{kind = "disk", sizes = [2, 2]}]}}
      ins(%a, %x : memref<4x4xf32>, memref<4xf32>) outs(%y : memref<4xf32>)
  return
}

// -----

func.func @too_few_sizes(%a: memref<4x4xf32>, %x: memref<4xf32>, %y: memref<4xf32>) {
  // expected-error @+1 {{'sizes' and 'order' must fit the op's 2 loops}}
  linalg.matvec {irkit.schedule = {levels = [{kind = "cache", sizes = [2]}]}}
      ins(%a, %x : memref<4x4xf32>, memref<4xf32>) outs(%y : memref<4xf32>)
  return
}

// -----

func.func @parallel_reduction(%a: memref<4x4xf32>, %x: memref<4xf32>, %y: memref<4xf32>) {
  // expected-error @+1 {{a reduction loop cannot be tiled in parallel}}
  linalg.matvec {irkit.schedule = {levels = [{kind = "parallel", sizes = [0, 2]}]}}
      ins(%a, %x : memref<4x4xf32>, memref<4xf32>) outs(%y : memref<4xf32>)
  return
}

// -----

func.func @no_such_loop(%a: memref<4x4xf32>, %x: memref<4xf32>, %y: memref<4xf32>) {
  // expected-error @+1 {{'lane_loop' must be one of the op's 2 loops}}
  linalg.matvec {irkit.schedule = {lanes = 8, lane_loop = 2}}
      ins(%a, %x : memref<4x4xf32>, memref<4xf32>) outs(%y : memref<4xf32>)
  return
}

// -----

func.func @unrolled_by_zero(%a: memref<4x4xf32>, %x: memref<4xf32>, %y: memref<4xf32>) {
  // expected-error @+1 {{'unroll' needs a positive number for each reduction loop}}
  linalg.matvec {irkit.schedule = {unroll = [0]}}
      ins(%a, %x : memref<4x4xf32>, memref<4xf32>) outs(%y : memref<4xf32>)
  return
}

// -----

func.func @no_panel(%a: memref<4x4xf32>, %x: memref<4xf32>, %y: memref<4xf32>) {
  // expected-error @+1 {{'packed_input' needs a 'panel'}}
  linalg.matvec {irkit.schedule = {packed_input = 0}}
      ins(%a, %x : memref<4x4xf32>, memref<4xf32>) outs(%y : memref<4xf32>)
  return
}
