// Every kind of element, under names that would break C if they were taken for code.
func.func @"*/ main /*"(
    %a: tensor<2xf16> {irkit.name = "*/ #error out of the comment\0A/*"},
    %b: tensor<2xcomplex<f32>> {irkit.name = "\22); abort(); // %n%s ??/"},
    %c: tensor<i1> {irkit.name = "int"},
    %d: tensor<2xui8> {irkit.name = "INT"},
    %e: tensor<0x2xf64> {irkit.name = "\E4\B8\AD\E6\96\87"})
    -> (tensor<2xf16> {irkit.name = ""}, tensor<2xcomplex<f32>> {irkit.name = "\22); abort(); // %n%s ??/"},
        tensor<i1> {irkit.name = "a\5C"}, tensor<2xui8> {irkit.name = "a"}, tensor<0x2xf64> {irkit.name = "$(x)"}) {
  %0 = "tf.Square"(%a) : (tensor<2xf16>) -> tensor<2xf16> loc("*/ #error\0A\22\5C")
  %1 = "tf.Square"(%b) : (tensor<2xcomplex<f32>>) -> tensor<2xcomplex<f32>>
  %2 = "tf.LogicalNot"(%c) : (tensor<i1>) -> tensor<i1>
  %3 = "tf.PopulationCount"(%d) : (tensor<2xui8>) -> tensor<2xui8>
  return %0, %1, %2, %3, %e : tensor<2xf16>, tensor<2xcomplex<f32>>, tensor<i1>, tensor<2xui8>, tensor<0x2xf64>
}
