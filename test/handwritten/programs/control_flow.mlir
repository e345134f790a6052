func.func @fibonacci(%n: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  cf.br ^test(%n, %zero, %one : i32, i32, i32)
^step:
  %fewer = arith.subi %left, %one : i32
  %next = arith.addi %a, %b : i32
  cf.br ^test(%fewer, %b, %next : i32, i32, i32)
^test(%left: i32, %a: i32, %b: i32):
  %more = arith.cmpi sgt, %left, %zero : i32
  cf.cond_br %more, ^step, ^done
^done:
  cf.switch %n : i32, [default: ^result(%a : i32), 2: ^result(%n : i32), 3: ^early]
^early:
  return %b : i32
^result(%value: i32):
  return %value : i32
}

func.func @switch(%x: memref<5xf32>) {
  loop.forall (%i) in (5) {
    %old = memref.load %x[%i] : memref<5xf32>
    %new = loop.index_switch %i -> f32
    case 1 {
      %0 = arith.negf %old : f32
      loop.yield %0 : f32
    }
    case 3 {
      %0 = loop.execute_region -> f32 {
        %1 = arith.mulf %old, %old : f32
        loop.yield %1 : f32
      }
      loop.yield %0 : f32
    }
    default {
      loop.yield %old : f32
    }
    memref.store %new, %x[%i] : memref<5xf32>
  }
  return
}

func.func @parallel_sum(%x: memref<6x7xi32>, %start: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c6 = arith.constant 6 : index
  %sum = loop.parallel (%i, %j) = (%c0, %c1) to (%c6, %c6) step (%c1, %c1) init (%start) -> i32 {
    %0 = memref.load %x[%i, %j] : memref<6x7xi32>
    loop.reduce(%0 : i32) {
    ^bb0(%a: i32, %b: i32):
      %1 = arith.addi %a, %b : i32
      loop.reduce.return %1 : i32
    }
  }
  return %sum : i32
}

func.func @rows_in_parallel(%x: tensor<4x20xf32>) -> tensor<4x20xf32> {
  %y = loop.forall (%i) in (4) shared_outs(%out = %x) -> tensor<4x20xf32> {
    %row = tensor.extract_slice %out[%i, 0] [1, 20] [1, 1] : tensor<4x20xf32> to tensor<20xf32>
    %squares = arith.mulf %row, %row : tensor<20xf32>
    loop.forall.in_parallel {
      tensor.parallel_insert_slice %squares into %out[%i, 0] [1, 20] [1, 1] : tensor<20xf32> into tensor<4x20xf32>
    }
  }
  return %y : tensor<4x20xf32>
}

// Read as signed, the upper bound would be -56, and the loop would not run.
func.func @unsigned(%start: i32) -> i32 {
  %lower = arith.constant 100 : i8
  %upper = arith.constant 200 : i8
  %step = arith.constant 7 : i8
  %sum = loop.for unsigned %i = %lower to %upper step %step iter_args(%so_far = %start) -> i32 : i8 {
    %0 = arith.extui %i : i8 to i32
    %1 = arith.addi %so_far, %0 : i32
    loop.yield %1 : i32
  }
  return %sum : i32
}
