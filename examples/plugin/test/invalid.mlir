// RUN: irkit-opt %s %load --split-input-file --verify-diagnostics

func.func @long_window(%x: tensor<2xf32>) {
  // expected-error @below {{needs a window from 1 to 2, but has 3}}
  %y = signal.moving_sum %x over 3 : tensor<2xf32> -> tensor<0xf32>
  return
}

// -----

func.func @wrong_result(%x: tensor<8xf32>) {
  // expected-error @below {{must have a result of type tensor<6xf32>}}
  %y = signal.moving_sum %x over 3 : tensor<8xf32> -> tensor<8xf32>
  return
}
