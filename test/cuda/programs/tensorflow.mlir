// Programs for which no schedule exists, so that the generic passes have to map them.

// The host follows a loop whose condition is on the device, and a branch inside it.
func.func @collatz(%x: tensor<?xi32>) -> (tensor<?xi32>, tensor<i32>) {
  %zero = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %one = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %two = "tf.Const"() {value = dense<2> : tensor<i32>} : () -> tensor<i32>
  %end:2 = "tf.WhileRegion"(%x, %zero) ({
  ^bb0(%y: tensor<?xi32>, %steps: tensor<i32>):
    %largest = "tf.Max"(%y, %zero) : (tensor<?xi32>, tensor<i32>) -> tensor<i32>
    %goes_on = "tf.Greater"(%largest, %one) : (tensor<i32>, tensor<i32>) -> tensor<i1>
    "tf.Yield"(%goes_on) : (tensor<i1>) -> ()
  }, {
  ^bb0(%y: tensor<?xi32>, %steps: tensor<i32>):
    %sum = "tf.Sum"(%y, %zero) : (tensor<?xi32>, tensor<i32>) -> tensor<i32>
    %bit = "tf.FloorMod"(%sum, %two) : (tensor<i32>, tensor<i32>) -> tensor<i32>
    %is_odd = "tf.Equal"(%bit, %one) : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %next = "tf.IfRegion"(%is_odd) ({
      %less = "tf.Sub"(%y, %one) : (tensor<?xi32>, tensor<i32>) -> tensor<?xi32>
      "tf.Yield"(%less) : (tensor<?xi32>) -> ()
    }, {
      %half = "tf.FloorDiv"(%y, %two) : (tensor<?xi32>, tensor<i32>) -> tensor<?xi32>
      "tf.Yield"(%half) : (tensor<?xi32>) -> ()
    }) {is_stateless = true} : (tensor<i1>) -> tensor<?xi32>
    %more = "tf.AddV2"(%steps, %one) : (tensor<i32>, tensor<i32>) -> tensor<i32>
    "tf.Yield"(%next, %more) : (tensor<?xi32>, tensor<i32>) -> ()
  }) {is_stateless = true} : (tensor<?xi32>, tensor<i32>) -> (tensor<?xi32>, tensor<i32>)
  return %end#0, %end#1 : tensor<?xi32>, tensor<i32>
}

func.func @where(%mask: tensor<?x?xi1>) -> tensor<?x2xi64> {
  %points = "tf.Where"(%mask) : (tensor<?x?xi1>) -> tensor<?x2xi64>
  return %points : tensor<?x2xi64>
}

func.func @scatters(%x: tensor<?x5xf32>, %at: tensor<?x1xi32>, %rows: tensor<?x5xf32>)
    -> (tensor<?x5xf32>, tensor<?x5xf32>, tensor<?x5xf32>) {
  %last = "tf.TensorScatterUpdate"(%x, %at, %rows) : (tensor<?x5xf32>, tensor<?x1xi32>, tensor<?x5xf32>) -> tensor<?x5xf32>
  %sum = "tf.TensorScatterAdd"(%x, %at, %rows) : (tensor<?x5xf32>, tensor<?x1xi32>, tensor<?x5xf32>) -> tensor<?x5xf32>
  %most = "tf.TensorScatterMax"(%x, %at, %rows) : (tensor<?x5xf32>, tensor<?x1xi32>, tensor<?x5xf32>) -> tensor<?x5xf32>
  return %last, %sum, %most : tensor<?x5xf32>, tensor<?x5xf32>, tensor<?x5xf32>
}

func.func @ranks(%x: tensor<3x37xf32>, %long: tensor<1500xi32>) -> (tensor<3x37xi32>, tensor<3x4xi32>, tensor<4xi32>) {
  %all = "tf.Const"() {value = dense<37> : tensor<i32>} : () -> tensor<i32>
  %few = "tf.Const"() {value = dense<4> : tensor<i32>} : () -> tensor<i32>
  %sorted:2 = "tf.TopKV2"(%x, %all) : (tensor<3x37xf32>, tensor<i32>) -> (tensor<3x37xf32>, tensor<3x37xi32>)
  %best:2 = "tf.TopKV2"(%x, %few) : (tensor<3x37xf32>, tensor<i32>) -> (tensor<3x4xf32>, tensor<3x4xi32>)
  %longest:2 = "tf.TopKV2"(%long, %few) : (tensor<1500xi32>, tensor<i32>) -> (tensor<4xi32>, tensor<4xi32>)
  return %sorted#1, %best#1, %longest#1 : tensor<3x37xi32>, tensor<3x4xi32>, tensor<4xi32>
}
