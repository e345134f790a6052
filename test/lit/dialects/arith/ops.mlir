// RUN: irkit-opt %s --verify-roundtrip | FileCheck %s

func.func @constants() {
  // CHECK: %c-1_i8 = arith.constant -1 : i8
  %0 = arith.constant 255 : i8
  // CHECK: %c4 = arith.constant 4 : index
  // CHECK: %c4_0 = arith.constant {note} 4 : index
  %1 = arith.constant 4 : index
  %2 = arith.constant {note} 0x4 : index
  // CHECK: %true = arith.constant true
  %3 = arith.constant 1 : i1
  // CHECK: %cst = arith.constant dense<1.500000e+00> : vector<2xf32>
  %4 = arith.constant dense<[1.5, 1.5]> : vector<2xf32>
  return
}

func.func @floats(%x: f32, %v: vector<4xf32>, %mask: vector<4xi1>) {
  // CHECK: arith.addf %arg0, %arg0 fastmath<nnan,ninf> : f32
  %0 = arith.addf %x, %x fastmath<nnan, ninf> : f32
  // CHECK: arith.negf %arg0 : f32
  %1 = arith.negf %x fastmath<none> : f32
  // CHECK: arith.cmpf true, %arg0, %arg0 : f32
  %2 = arith.cmpf "true", %x, %x : f32
  // CHECK: arith.select %2, %arg1, %arg1 : vector<4xf32>
  // CHECK: arith.select %arg2, %arg1, %arg1 : vector<4xi1>, vector<4xf32>
  %3 = arith.select %2, %v, %v : vector<4xf32>
  %4 = arith.select %mask, %v, %v : vector<4xi1>, vector<4xf32>
  %subf = arith.subf %v, %v : vector<4xf32>
  %mulf = arith.mulf %v, %v : vector<4xf32>
  %divf = arith.divf %v, %v : vector<4xf32>
  %remf = arith.remf %v, %v : vector<4xf32>
  %maximumf = arith.maximumf %v, %v : vector<4xf32>
  %minimumf = arith.minimumf %v, %v : vector<4xf32>
  %maxnumf = arith.maxnumf %v, %v : vector<4xf32>
  %minnumf = arith.minnumf %v, %v : vector<4xf32>
  return
}

func.func @integers(%n: i32) {
  // CHECK: arith.addi %arg0, %arg0 overflow<nsw> : i32
  %0 = arith.addi %n, %n overflow<nsw> : i32
  // CHECK: arith.divsi %arg0, %arg0 exact : i32
  %1 = arith.divsi %n, %n exact : i32
  %2 = arith.cmpi ult, %n, %n : i32
  %sum, %carry = arith.addui_extended %n, %n : i32, i1
  %3:2 = arith.mulsi_extended %n, %n : i32
  %4:2 = arith.mului_extended %n, %n : i32
  %subi = arith.subi %n, %n : i32
  %muli = arith.muli %n, %n : i32
  %divui = arith.divui %n, %n : i32
  %floordivsi = arith.floordivsi %n, %n : i32
  %ceildivsi = arith.ceildivsi %n, %n : i32
  %ceildivui = arith.ceildivui %n, %n : i32
  %remsi = arith.remsi %n, %n : i32
  %remui = arith.remui %n, %n : i32
  %maxsi = arith.maxsi %n, %n : i32
  %minsi = arith.minsi %n, %n : i32
  %maxui = arith.maxui %n, %n : i32
  %minui = arith.minui %n, %n : i32
  %andi = arith.andi %n, %n : i32
  %ori = arith.ori %n, %n : i32
  %xori = arith.xori %n, %n : i32
  %shli = arith.shli %n, %n : i32
  %shrsi = arith.shrsi %n, %n : i32
  %shrui = arith.shrui %n, %n : i32
  return
}

func.func @casts(%x: f32, %n: i32) {
  // CHECK: arith.truncf %arg0 toward_zero fastmath<fast> : f32 to bf16
  %0 = arith.truncf %x toward_zero fastmath<fast> : f32 to bf16
  %1 = arith.extf %x : f32 to f64
  %2 = arith.trunci %n overflow<nuw> : i32 to i8
  %extsi = arith.extsi %n : i32 to i64
  %extui = arith.extui %n : i32 to i64
  %sitofp = arith.sitofp %n : i32 to f32
  %uitofp = arith.uitofp %n : i32 to f32
  %bitcast = arith.bitcast %n : i32 to f32
  %fptosi = arith.fptosi %x : f32 to i8
  %fptoui = arith.fptoui %x : f32 to i8
  %index_cast = arith.index_cast %n : i32 to index
  %index_castui = arith.index_castui %n : i32 to index
  return
}
