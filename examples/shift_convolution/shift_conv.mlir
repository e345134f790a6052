// A shift convolution moves each channel of an image by an offset of its own, and then mixes the
// channels as a 1 x 1 convolution does. Outside the image are zeros.
//
//   y[n, h, w, f] = sum over c of x[n, h + shifts[c, 0], w + shifts[c, 1], c] * filter[c, f]

!image = tensor<?x?x?x?xf32>
!shifts = tensor<?x2xi32>
!filter = tensor<?x?xf32>

#same = affine_map<(n, h, w, c) -> (n, h, w, c)>
#channels = affine_map<(n, h, w, c, f) -> (n, h, w, c)>
#features = affine_map<(n, h, w, c, f) -> (n, h, w, f)>
#filter = affine_map<(n, h, w, c, f) -> (c, f)>

func.func @shift_conv(%x: !image {irkit.name = "x"}, %shifts: !shifts {irkit.name = "shifts"},
                      %filter: !filter {irkit.name = "filter"}) -> (!image {irkit.name = "y"}) {
  %c1 = arith.constant 1 : index
  call @check_channels(%x, %shifts, %filter) : (!image, !shifts, !filter) -> ()
  %shifted = call @shift(%x, %shifts, %c1) : (!image, !shifts, index) -> !image
  %features = tensor.dim %filter, %c1 : !filter
  %zeros = call @zeros_like(%x, %features) : (!image, index) -> !image
  %y = linalg.contract indexing_maps = [#channels, #filter, #features]
         ins(%shifted, %filter : !image, !filter) outs(%zeros : !image) -> !image
  return %y : !image
}

// Takes the inputs and the gradient of the result, and gives the gradients of the float inputs.
func.func @shift_conv_gradient(%x: !image, %shifts: !shifts, %filter: !filter, %dy: !image)
    -> (!image, !filter) {
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %back = arith.constant -1 : index
  %zero = arith.constant 0.0 : f32
  call @check_channels(%x, %shifts, %filter) : (!image, !shifts, !filter) -> ()
  call @check_gradient(%x, %filter, %dy) : (!image, !filter, !image) -> ()
  %channels = tensor.dim %x, %c3 : !image
  %features = tensor.dim %filter, %c1 : !filter

  // What flows back through the filter is shifted the other way.
  %no_dx = call @zeros_like(%x, %channels) : (!image, index) -> !image
  %mixed = linalg.contract indexing_maps = [#features, #filter, #channels]
             ins(%dy, %filter : !image, !filter) outs(%no_dx : !image) -> !image
  %dx = call @shift(%mixed, %shifts, %back) : (!image, !shifts, index) -> !image

  %shifted = call @shift(%x, %shifts, %c1) : (!image, !shifts, index) -> !image
  %empty = tensor.empty(%channels, %features) : !filter
  %no_dfilter = linalg.fill ins(%zero : f32) outs(%empty : !filter) -> !filter
  %dfilter = linalg.contract indexing_maps = [#channels, #features, #filter]
               ins(%shifted, %dy : !image, !image) outs(%no_dfilter : !filter) -> !filter
  return %dx, %dfilter : !image, !filter
}

func.func private @shift(%x: !image, %shifts: !shifts, %direction: index) -> !image {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %zero = arith.constant 0.0 : f32
  %height = tensor.dim %x, %c1 : !image
  %width = tensor.dim %x, %c2 : !image
  %channels = tensor.dim %x, %c3 : !image
  %init = call @zeros_like(%x, %channels) : (!image, index) -> !image
  %shifted = linalg.generic {indexing_maps = [#same],
                             iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      outs(%init : !image) {
  ^bb0(%unused: f32):
    %n = linalg.index 0 : index
    %h = linalg.index 1 : index
    %w = linalg.index 2 : index
    %c = linalg.index 3 : index
    %down = tensor.extract %shifts[%c, %c0] : !shifts
    %right = tensor.extract %shifts[%c, %c1] : !shifts
    %row, %has_row = func.call @move(%h, %down, %direction, %height)
                       : (index, i32, index, index) -> (index, i1)
    %column, %has_column = func.call @move(%w, %right, %direction, %width)
                             : (index, i32, index, index) -> (index, i1)
    %is_inside = arith.andi %has_row, %has_column : i1
    %found = tensor.extract %x[%n, %row, %column, %c] : !image
    %value = arith.select %is_inside, %found, %zero : f32
    linalg.yield %value : f32
  } -> !image
  return %shifted : !image
}

// A position that is safe to read, and whether it is the one that was asked for.
func.func private @move(%at: index, %shift: i32, %direction: index, %size: index) -> (index, i1) {
  %wide = arith.index_cast %shift : i32 to index
  %step = arith.muli %wide, %direction : index
  %moved = arith.addi %at, %step : index
  %is_inside = arith.cmpi ult, %moved, %size : index
  %safe = arith.select %is_inside, %moved, %at : index
  return %safe, %is_inside : index, i1
}

func.func private @zeros_like(%x: !image, %channels: index) -> !image {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %zero = arith.constant 0.0 : f32
  %batch = tensor.dim %x, %c0 : !image
  %height = tensor.dim %x, %c1 : !image
  %width = tensor.dim %x, %c2 : !image
  %empty = tensor.empty(%batch, %height, %width, %channels) : !image
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : !image) -> !image
  return %zeros : !image
}

// linalg trusts that sizes agree. A failed cf.assert becomes an error of TensorFlow.
func.func private @check_channels(%x: !image, %shifts: !shifts, %filter: !filter) {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %channels = tensor.dim %x, %c3 : !image
  %shift_rows = tensor.dim %shifts, %c0 : !shifts
  %filter_rows = tensor.dim %filter, %c0 : !filter
  %shifts_fit = arith.cmpi eq, %shift_rows, %channels : index
  cf.assert %shifts_fit, "shifts must have a row for each channel of x"
  %filter_fits = arith.cmpi eq, %filter_rows, %channels : index
  cf.assert %filter_fits, "filter must have a row for each channel of x"
  return
}

func.func private @check_gradient(%x: !image, %filter: !filter, %dy: !image) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  loop.for %axis = %c0 to %c3 step %c1 {
    %wanted = tensor.dim %x, %axis : !image
    %given = tensor.dim %dy, %axis : !image
    %fits = arith.cmpi eq, %given, %wanted : index
    cf.assert %fits, "dy must have the batch, the height and the width of x"
  }
  %features = tensor.dim %filter, %c1 : !filter
  %given = tensor.dim %dy, %c3 : !image
  %fits = arith.cmpi eq, %given, %features : index
  cf.assert %fits, "dy must have a channel for each column of filter"
  return
}
