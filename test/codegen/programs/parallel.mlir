// Nested parallel loops in a kernel, and index arithmetic on both sides of zero.
func.func @main(%bias: memref<5xindex>, %two: index, %out: memref<7x9x5xindex> {bufferize.result}) {
  func.call @exp(%bias, %two, %out) {irkit.nodes = ["a */ b", "??/"]}
    : (memref<5xindex>, index, memref<7x9x5xindex>) -> ()
  return
}

func.func private @exp(%bias: memref<5xindex>, %two: index, %out: memref<7x9x5xindex>)
    attributes {irkit.kernel, irkit.nodes = ["/* \0A\\"]} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %c7 = arith.constant 7 : index
  %c9 = arith.constant 9 : index
  loop.parallel (%i, %j) = (%c0, %c0) to (%c7, %c9) step (%c1, %c1) {
    loop.parallel (%k) = (%c0) to (%c5) step (%c1) {
      %mixed = affine.apply affine_map<(i, j, k)[s] ->
        ((i - j) floordiv 3 * 1000 + (j - i - 5) ceildiv 4 * 100 - (k - j) mod s * 10 - i * s)>(%i, %j, %k)[%two]
      %low = affine.min affine_map<(m, k) -> (m, 900 - k, 950)>(%mixed, %k)
      %high = affine.max affine_map<(m) -> (m, -2000)>(%low)
      %extra = memref.load %bias[%k] : memref<5xindex>
      %total = arith.addi %high, %extra : index
      memref.store %total, %out[%i, %j, %k] : memref<7x9x5xindex>
      loop.reduce
    }
    loop.reduce
  }
  return
}
