// Open sizes: one result follows the input's shape, one its data, and one is fixed.
func.func @main(%x: tensor<?x3xf32> {irkit.name = "x"})
    -> (tensor<?x3xf32> {irkit.name = "scaled"}, tensor<?x2xi64> {irkit.name = "where"}, tensor<3xf32> {irkit.name = "sums"}) {
  %scales = "tf.Const"() {value = dense<[1.0, -2.0, 3.0]> : tensor<3xf32>} : () -> tensor<3xf32>
  %zero = "tf.Const"() {value = dense<0.0> : tensor<f32>} : () -> tensor<f32>
  %axis = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %scaled = "tf.Mul"(%x, %scales) : (tensor<?x3xf32>, tensor<3xf32>) -> tensor<?x3xf32>
  %is_positive = "tf.Greater"(%scaled, %zero) : (tensor<?x3xf32>, tensor<f32>) -> tensor<?x3xi1>
  %where = "tf.Where"(%is_positive) : (tensor<?x3xi1>) -> tensor<?x2xi64>
  %sums = "tf.Sum"(%scaled, %axis) : (tensor<?x3xf32>, tensor<i32>) -> tensor<3xf32>
  return %scaled, %where, %sums : tensor<?x3xf32>, tensor<?x2xi64>, tensor<3xf32>
}
