func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c12 = arith.constant 12 : index
  %buffer = memref.alloc() : memref<3x4xindex>
  affine.for %i = 0 to 12 {
    %at:2 = affine.delinearize_index %i into (3, 4) : index, index
    %transposed = affine.linearize_index [%at#1, %at#0] by (4, 3) : index
    memref.store %transposed, %buffer[%at#0, %at#1] : memref<3x4xindex>
  }
  %odd_sum = affine.for %i = 1 to 4 iter_args(%sum = %c0) -> (index) {
    %term = affine.if affine_set<(i) : (i mod 2 - 1 == 0)>(%i) -> index {
      %element = affine.load %buffer[2, %i] : memref<3x4xindex>
      affine.yield %element : index
    } else {
      affine.yield %c0 : index
    }
    %more = arith.addi %sum, %term : index
    affine.yield %more : index
  }
  vector.print %odd_sum : index

  %view = memref.subview %buffer[%c1, 1] [2, 2] [1, 2] : memref<3x4xindex> to memref<2x2xindex, strided<[4, 2], offset: ?>>
  %base, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %view : memref<2x2xindex, strided<[4, 2], offset: ?>> -> memref<index>, index, index, index, index, index
  vector.print %offset : index
  vector.print %strides#1 : index
  %diagonal = memref.reinterpret_cast %base to offset: [1], sizes: [3], strides: [5] : memref<index> to memref<3xindex, strided<[5], offset: 1>>
  %total = scf.parallel (%i) = (%c0) to (%c3) step (%c1) init (%c12) -> index {
    %element = memref.load %diagonal[%i] : memref<3xindex, strided<[5], offset: 1>>
    scf.reduce(%element : index) {
    ^bb0(%a: index, %b: index):
      %sum = arith.addi %a, %b : index
      scf.reduce.return %sum : index
    }
  }
  vector.print %total : index
  cf.br ^count(%c0 : index)
^count(%n: index):
  %picked = scf.index_switch %n -> index
  case 1 {
    scf.yield %c12 : index
  }
  default {
    scf.yield %n : index
  }
  vector.print %picked : index
  %next = arith.addi %n, %c1 : index
  %again = arith.cmpi ult, %next, %c3 : index
  cf.cond_br %again, ^count(%next : index), ^done
^done:
  return
}
