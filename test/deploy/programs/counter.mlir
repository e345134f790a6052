// State, weights and a run-time check: adds a row of a table to a running total.
func.func @main(%row: tensor<i32> {irkit.name = "row"},
                %total: tensor<4xf32> {irkit.name = "total", irkit.state = dense<[1.0, 2.0, 3.0, 4.0]> : tensor<4xf32>})
    -> (tensor<4xf32> {irkit.name = "doubled"}, tensor<4xf32> {irkit.name = "total"}) {
  %table = "tf.Const"() {value = dense<[[10.0, 20.0, 30.0, 40.0], [0.5, 0.25, 0.0, -1.0]]> : tensor<2x4xf32>} : () -> tensor<2x4xf32>
  %axis = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %found = "tf.GatherV2"(%table, %row, %axis) : (tensor<2x4xf32>, tensor<i32>, tensor<i32>) -> tensor<4xf32> loc("lookup")
  %sum = "tf.AddV2"(%total, %found) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %doubled = "tf.AddV2"(%sum, %sum) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %doubled, %sum : tensor<4xf32>, tensor<4xf32>
}
