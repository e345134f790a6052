func.func @main() {
  %a = arith.constant dense<[-7, 0, 96, -1]> : vector<4xi32>
  %b = arith.constant dense<[2, 3, 1000000000, 5]> : vector<4xi32>
  %low, %high = arith.mulsi_extended %a, %b : vector<4xi32>
  vector.print %low : vector<4xi32>
  vector.print %high : vector<4xi32>
  %_, %unsigned_high = arith.mului_extended %a, %b : vector<4xi32>
  vector.print %unsigned_high : vector<4xi32>
  %sum, %carry = arith.addui_extended %a, %b : vector<4xi32>, vector<4xi1>
  vector.print %carry : vector<4xi1>
  %up = arith.ceildivui %a, %b : vector<4xi32>
  vector.print %up : vector<4xi32>
  %leading = math.ctlz %a : vector<4xi32>
  vector.print %leading : vector<4xi32>
  %trailing = math.cttz %a : vector<4xi32>
  vector.print %trailing : vector<4xi32>
  %ones = math.ctpop %a : vector<4xi32>
  vector.print %ones : vector<4xi32>

  %x = arith.constant 1.5 : f64
  %y = arith.constant -2.0 : f64
  %angle = math.atan2 %x, %y : f64
  vector.print %angle : f64
  %z = complex.create %x, %y : complex<f64>
  %w = complex.constant [0.5, 0.25] : complex<f64>
  %quotient = complex.div %z, %w : complex<f64>
  %root = complex.sqrt %quotient : complex<f64>
  %turned = complex.atan2 %root, %w : complex<f64>
  %unit = complex.sign %turned : complex<f64>
  %real = complex.re %unit : complex<f64>
  %imaginary = complex.im %unit : complex<f64>
  vector.print %real : f64
  vector.print %imaginary : f64
  return
}
