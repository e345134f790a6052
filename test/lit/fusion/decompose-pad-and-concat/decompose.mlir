// RUN: irkit-opt %s --linalg-generalize-named-ops --decompose-pad-and-concat --verify-semantics \
// RUN:   | FileCheck %s

// CHECK-LABEL: func.func @producer_writes_the_middle
// CHECK: linalg.fill {{.*}} -> tensor<1xf32>
// CHECK: linalg.fill {{.*}} -> tensor<2xf32>
// CHECK: %[[MIDDLE:.*]] = tensor.extract_slice %{{.*}}[1] [8] [1]
// CHECK-NEXT: %[[ABS:.*]] = linalg.generic {{.*}} outs(%[[MIDDLE]] :
// CHECK: tensor.insert_slice %[[ABS]] into %{{.*}}[1] [8] [1]
func.func @producer_writes_the_middle(%x: tensor<8xf32>, %value: f32) -> tensor<11xf32> {
  %empty = tensor.empty() : tensor<8xf32>
  %0 = linalg.abs ins(%x : tensor<8xf32>) outs(%empty : tensor<8xf32>) -> tensor<8xf32>
  %1 = tensor.pad %0 low[1] high[2] {
  ^bb0(%i: index):
    tensor.yield %value : f32
  } : tensor<8xf32> to tensor<11xf32>
  return %1 : tensor<11xf32>
}

// CHECK-LABEL: func.func @unpadded_channels_merge
// CHECK: linalg.copy ins(%{{.*}} : tensor<2x12xf32>)
// CHECK: tensor.expand_shape {{.*}} into tensor<3x6x3xf32>
func.func @unpadded_channels_merge(%x: tensor<2x4x3xf32>, %value: f32) -> tensor<3x6x3xf32> {
  %0 = tensor.pad %x low[1, 1, 0] high[0, 1, 0] {
  ^bb0(%i: index, %j: index, %k: index):
    tensor.yield %value : f32
  } : tensor<2x4x3xf32> to tensor<3x6x3xf32>
  return %0 : tensor<3x6x3xf32>
}

// CHECK-LABEL: func.func @dynamic_pad_that_varies
// CHECK: linalg.index 0
// CHECK: linalg.copy ins(%arg0 :
// CHECK-NEXT: tensor.insert_slice %{{.*}}[%arg1]
func.func @dynamic_pad_that_varies(%x: tensor<?xindex>, %low: index) -> tensor<?xindex> {
  %0 = tensor.pad %x low[%low] high[1] {
  ^bb0(%i: index):
    tensor.yield %i : index
  } : tensor<?xindex> to tensor<?xindex>
  return %0 : tensor<?xindex>
}

// CHECK-LABEL: func.func @dynamic_concat
// CHECK: linalg.copy ins(%arg0 :
// CHECK-NOT: linalg.copy ins(%arg1 :
// CHECK: linalg.copy ins(%arg2 :
// CHECK-NOT: tensor.concat
func.func @dynamic_concat(%x: tensor<?xf32>, %nothing: tensor<0xf32>, %y: tensor<3xf32>) -> tensor<?xf32> {
  %0 = tensor.concat dim(0) %x, %nothing, %y : (tensor<?xf32>, tensor<0xf32>, tensor<3xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// A result that is needed in two places cannot be computed in either.
// CHECK-LABEL: func.func @shared_producer
// CHECK: %[[ABS:.*]] = linalg.generic
// CHECK-COUNT-2: linalg.copy ins(%[[ABS]] :
func.func @shared_producer(%x: tensor<4xf32>) -> tensor<8xf32> {
  %empty = tensor.empty() : tensor<4xf32>
  %0 = linalg.abs ins(%x : tensor<4xf32>) outs(%empty : tensor<4xf32>) -> tensor<4xf32>
  %1 = tensor.concat dim(0) %0, %0 : (tensor<4xf32>, tensor<4xf32>) -> tensor<8xf32>
  return %1 : tensor<8xf32>
}

// CHECK-LABEL: func.func @parts_go_into_the_middle
// CHECK: %[[PADDED:.*]] = tensor.empty() : tensor<4x6xf32>
// CHECK: tensor.extract_slice %[[PADDED]][1, 0] [2, 6]
// CHECK-COUNT-2: linalg.copy
// CHECK-NOT: linalg.copy
// CHECK: return
func.func @parts_go_into_the_middle(%x: tensor<2x4xf32>, %y: tensor<2x2xf32>, %value: f32) -> tensor<4x6xf32> {
  %0 = tensor.concat dim(1) %x, %y : (tensor<2x4xf32>, tensor<2x2xf32>) -> tensor<2x6xf32>
  %1 = tensor.pad %0 low[1, 0] high[1, 0] {
  ^bb0(%i: index, %j: index):
    tensor.yield %value : f32
  } : tensor<2x6xf32> to tensor<4x6xf32>
  return %1 : tensor<4x6xf32>
}

// CHECK-LABEL: func.func @producer_writes_through_a_collapse
// CHECK: %[[MIDDLE:.*]] = tensor.expand_shape
// CHECK-NEXT: linalg.generic {{.*}} outs(%[[MIDDLE]] :
// CHECK-NOT: linalg.copy
func.func @producer_writes_through_a_collapse(%x: tensor<2x3x4xf32>, %fill: f32) -> tensor<2x16xf32> {
  %empty = tensor.empty() : tensor<2x3x4xf32>
  %0 = linalg.abs ins(%x : tensor<2x3x4xf32>) outs(%empty : tensor<2x3x4xf32>) -> tensor<2x3x4xf32>
  %1 = tensor.collapse_shape %0 [[0], [1, 2]] : tensor<2x3x4xf32> into tensor<2x12xf32>
  %2 = tensor.pad %1 low[0, 0] high[0, 4] {
  ^bb0(%i: index, %j: index):
    tensor.yield %fill : f32
  } : tensor<2x12xf32> to tensor<2x16xf32>
  return %2 : tensor<2x16xf32>
}

// CHECK-LABEL: func.func @pixels_are_copied_as_rows
// CHECK: linalg.copy ins(%{{.*}} : tensor<2x15xf32>)
// CHECK: linalg.copy ins(%{{.*}} : tensor<2x12xf32>)
func.func @pixels_are_copied_as_rows(%x: tensor<2x5x3xf32>, %y: tensor<2x4x3xf32>) -> tensor<2x9x3xf32> {
  %0 = tensor.concat dim(1) %x, %y : (tensor<2x5x3xf32>, tensor<2x4x3xf32>) -> tensor<2x9x3xf32>
  return %0 : tensor<2x9x3xf32>
}

// CHECK-LABEL: func.func @channels_have_gaps
// CHECK-NOT: collapse_shape
func.func @channels_have_gaps(%x: tensor<2x5x3xf32>, %y: tensor<2x5x1xf32>) -> tensor<2x5x4xf32> {
  %0 = tensor.concat dim(2) %x, %y : (tensor<2x5x3xf32>, tensor<2x5x1xf32>) -> tensor<2x5x4xf32>
  return %0 : tensor<2x5x4xf32>
}
