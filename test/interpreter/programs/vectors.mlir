func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %pad = arith.constant -1 : i32
  %a = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : vector<2x3xi32>
  %t = vector.transpose %a, [1, 0] : vector<2x3xi32> to vector<3x2xi32>
  vector.print %t : vector<3x2xi32>
  %acc = arith.constant dense<[[1, 0], [100, 0]]> : vector<2x2xi32>
  %reversed = vector.shuffle %t, %t [5, 1, 0] : vector<3x2xi32>, vector<3x2xi32>
  %product = vector.contract {
    indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (j, i)>],
    iterator_types = ["parallel", "parallel", "reduction"]
  } %a, %reversed, %acc : vector<2x3xi32>, vector<3x2xi32> into vector<2x2xi32>
  vector.print %product : vector<2x2xi32>
  %row = vector.extract %a[1] : vector<3xi32> from vector<2x3xi32>
  %column = vector.extract %acc[1] : vector<2xi32> from vector<2x2xi32>
  %outer = vector.outerproduct %column, %row, %a : vector<2xi32>, vector<3xi32>
  vector.print %outer : vector<2x3xi32>
  %sums = vector.multi_reduction <add>, %a, %row [0] : vector<2x3xi32> to vector<3xi32>
  vector.print %sums : vector<3xi32>
  %holed = vector.insert %pad, %a[1, 1] : i32 into vector<2x3xi32>
  %flat = vector.shape_cast %holed : vector<2x3xi32> to vector<6xi32>
  %largest = vector.reduction <maxui>, %flat : vector<6xi32> into i32
  vector.print %largest : i32
  %halves = vector.bitcast %flat : vector<6xi32> to vector<12xi16>
  vector.print %halves : vector<12xi16>
  %corner = vector.extract_strided_slice %a {offsets = [0, 1], sizes = [2, 2], strides = [1, 1]} : vector<2x3xi32> to vector<2x2xi32>
  %moved = vector.insert_strided_slice %corner, %t {offsets = [1, 0], strides = [1, 1]} : vector<2x2xi32> into vector<3x2xi32>
  vector.print %moved : vector<3x2xi32>
  %parts:2 = vector.to_elements %column : vector<2xi32>
  %function = func.constant @difference : (i32, i32) -> i32
  %gap = func.call_indirect %function(%parts#1, %parts#0) : (i32, i32) -> i32
  vector.print %gap : i32
  %woven = vector.interleave %row, %sums : vector<3xi32> -> vector<6xi32>
  vector.print %woven : vector<6xi32>

  %buffer = memref.alloc() : memref<2x3xi32>
  vector.transfer_write %a, %buffer[%c0, %c0] : vector<2x3xi32>, memref<2x3xi32>
  %box = vector.create_mask %c1, %c2 : vector<2x3xi1>
  %read = vector.transfer_read %buffer[%c0, %c1], %pad, %box {permutation_map = affine_map<(i, j) -> (j, i)>} : memref<2x3xi32>, vector<3x2xi32>
  vector.print %read : vector<3x2xi32>
  %mask = arith.constant dense<[true, false, true]> : vector<3xi1>
  %offsets = arith.constant dense<[3, 99, 0]> : vector<3xi32>
  %gathered = vector.gather %buffer[%c0, %c1] [%offsets], %mask, %sums : memref<2x3xi32>, vector<3xi32>, vector<3xi1>, vector<3xi32> into vector<3xi32>
  vector.print %gathered : vector<3xi32>
  vector.scatter %buffer[%c0, %c1] [%offsets], %mask, %sums : memref<2x3xi32>, vector<3xi32>, vector<3xi1>, vector<3xi32>
  %spread = vector.expandload %buffer[%c1, %c1], %mask, %row : memref<2x3xi32>, vector<3xi1>, vector<3xi32> into vector<3xi32>
  vector.print %spread : vector<3xi32>
  vector.maskedstore %buffer[%c0, %c0], %mask, %spread : memref<2x3xi32>, vector<3xi1>, vector<3xi32>
  vector.store %column, %buffer[%c1, %c1] : memref<2x3xi32>, vector<2xi32>
  %top = vector.load %buffer[%c0, %c0] : memref<2x3xi32>, vector<3xi32>
  vector.print %top : vector<3xi32>
  %bottom = vector.maskedload %buffer[%c1, %c0], %mask, %row : memref<2x3xi32>, vector<3xi1>, vector<3xi32> into vector<3xi32>
  vector.print %bottom : vector<3xi32>
  return
}

func.func private @difference(%a: i32, %b: i32) -> i32 {
  %r = arith.subi %a, %b : i32
  return %r : i32
}
