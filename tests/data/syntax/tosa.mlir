// Every way of writing a TOSA op in LLVM 22.
!image = tensor<1x8x8x4xf32>
!one = tensor<1xf32>
func.func @elementwise(%f: tensor<2x3xf32>, %i: tensor<2x3xi32>, %b: tensor<2x3xi1>) -> (tensor<2x3xf32>, tensor<2x3xi32>) {
  %zero = "tosa.const"() <{values = dense<0.0> : !one}> : () -> !one
  %shift = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %0 = tosa.abs %f : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %1 = tosa.sin %0 : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %2 = tosa.maximum %0, %1 {nan_mode = IGNORE} : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  %3 = tosa.clamp %2 {min_val = -1.5 : f32, max_val = 0x7F800000 : f32, nan_mode = #tosa.nan_mode<IGNORE>} : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %4 = tosa.negate %3, %zero, %zero : (tensor<2x3xf32>, !one, !one) -> tensor<2x3xf32>
  %5 = tosa.mul %4, %4, %shift {my.note = "kept"} : (tensor<2x3xf32>, tensor<2x3xf32>, tensor<1xi8>) -> tensor<2x3xf32>
  %6 = tosa.greater %5, %f : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xi1>
  %7 = tosa.logical_and %6, %b : (tensor<2x3xi1>, tensor<2x3xi1>) -> tensor<2x3xi1>
  %8 = tosa.select %7, %5, %f : (tensor<2x3xi1>, tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  %9 = tosa.cast %8 : (tensor<2x3xf32>) -> tensor<2x3xi32>
  %10 = tosa.arithmetic_right_shift %9, %i {round = true} : (tensor<2x3xi32>, tensor<2x3xi32>) -> tensor<2x3xi32>
  %11 = tosa.intdiv %10, %i : (tensor<2x3xi32>, tensor<2x3xi32>) -> tensor<2x3xi32>
  %12 = tosa.identity %11 : (tensor<2x3xi32>) -> tensor<2x3xi32>
  return %8, %12 : tensor<2x3xf32>, tensor<2x3xi32>
}
func.func @layout(%x: tensor<2x3xf32>, %fill: !one) -> tensor<4xi32> {
  %a = tosa.const_shape {values = dense<[1, 1, 0, 0]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %b = tosa.const_shape {values = dense<[1, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %c = tosa.const_shape {values = dense<[4, 3]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %sum = tosa.add_shape %b, %c : (!tosa.shape<2>, !tosa.shape<2>) -> !tosa.shape<2>
  %both = tosa.concat_shape %b, %c : (!tosa.shape<2>, !tosa.shape<2>) -> !tosa.shape<4>
  %dim = tosa.dim %x {axis = 1 : i32} : (tensor<2x3xf32>) -> !tosa.shape<1>
  %0 = tosa.pad %x, %a, %fill : (tensor<2x3xf32>, !tosa.shape<4>, !one) -> tensor<4x3xf32>
  %1 = tosa.tile %x, %b : (tensor<2x3xf32>, !tosa.shape<2>) -> tensor<2x6xf32>
  %2 = tosa.reshape %1, %c : (tensor<2x6xf32>, !tosa.shape<2>) -> tensor<4x3xf32>
  %3 = tosa.concat %0, %2 {axis = 1 : i32} : (tensor<4x3xf32>, tensor<4x3xf32>) -> tensor<4x6xf32>
  %4 = tosa.transpose %3 {perms = array<i32: 1, 0>} : (tensor<4x6xf32>) -> tensor<6x4xf32>
  %5 = tosa.slice %4, %b, %b : (tensor<6x4xf32>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x2xf32>
  %6 = tosa.reverse %4 {axis = 0 : i32} : (tensor<6x4xf32>) -> tensor<6x4xf32>
  %7 = tosa.reduce_max %6 {axis = 0 : i32, nan_mode = IGNORE} : (tensor<6x4xf32>) -> tensor<1x4xf32>
  %8 = tosa.reduce_sum %7 {axis = 0 : i32} : (tensor<1x4xf32>) -> tensor<1x4xf32>
  %9 = tosa.argmax %8 {axis = 0 : i32} : (tensor<1x4xf32>) -> tensor<4xi32>
  return %9 : tensor<4xi32>
}
func.func @network(%x: !image, %w: tensor<4x1x1x4xf32>, %d: tensor<1x1x4x1xf32>, %bias: tensor<4xf32>, %zp: !one, %m: tensor<1x4x4xf32>, %at: tensor<1x2xi32>) -> !image {
  %0 = tosa.conv2d %x, %w, %bias, %zp, %zp {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, local_bound = true} : (!image, tensor<4x1x1x4xf32>, tensor<4xf32>, !one, !one) -> !image
  %1 = tosa.depthwise_conv2d %0, %d, %bias, %zp, %zp {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (!image, tensor<1x1x4x1xf32>, tensor<4xf32>, !one, !one) -> !image
  %2 = tosa.transpose_conv2d %1, %w, %bias, %zp, %zp {acc_type = f32, out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (!image, tensor<4x1x1x4xf32>, tensor<4xf32>, !one, !one) -> !image
  %3 = tosa.max_pool2d %2 {kernel = array<i64: 2, 2>, pad = array<i64: 0, 1, 0, 1>, stride = array<i64: 1, 1>} : (!image) -> !image
  %4 = tosa.avg_pool2d %3, %zp, %zp {acc_type = f32, kernel = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (!image, !one, !one) -> !image
  %scale = tosa.const_shape {values = dense<1> : tensor<4xindex>} : () -> !tosa.shape<4>
  %none = tosa.const_shape {values = dense<0> : tensor<2xindex>} : () -> !tosa.shape<2>
  %5 = tosa.resize %4, %scale, %none, %none {mode = NEAREST_NEIGHBOR} : (!image, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> !image
  %6 = tosa.matmul %m, %m, %zp, %zp : (tensor<1x4x4xf32>, tensor<1x4x4xf32>, !one, !one) -> tensor<1x4x4xf32>
  %re, %im = tosa.fft2d %6, %m {inverse = false} : (tensor<1x4x4xf32>, tensor<1x4x4xf32>) -> (tensor<1x4x4xf32>, tensor<1x4x4xf32>)
  %r:2 = tosa.rfft2d %re : (tensor<1x4x4xf32>) -> (tensor<1x4x3xf32>, tensor<1x4x3xf32>)
  %7 = tosa.gather %r#1, %at : (tensor<1x4x3xf32>, tensor<1x2xi32>) -> tensor<1x2x3xf32>
  %8 = tosa.scatter %r#0, %at, %7 : (tensor<1x4x3xf32>, tensor<1x2xi32>, tensor<1x2x3xf32>) -> tensor<1x4x3xf32>
  %9 = tosa.custom %8 {domain_name = "mine", implementation_attrs = "", operator_name = "op"} : (tensor<1x4x3xf32>) -> !one
  return %5 : !image
}
func.func @quantized(%x: tensor<4xi8>, %table: tensor<256xi8>, %m: tensor<1xi32>, %z: tensor<1xi8>, %s: i32, %t: i8) -> tensor<4x!quant.uniform<i8:f32, 0.5:-3>> {
  %0 = tosa.table %x, %table : (tensor<4xi8>, tensor<256xi8>) -> tensor<4xi8>
  %1 = tosa.rescale %0, %m, %z, %z, %z {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true} : (tensor<4xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<4xi8>
  %2 = tosa.apply_scale %s, %s, %t {rounding_mode = DOUBLE_ROUND} : (i32, i32, i8) -> i32
  %3 = "tosa.const"() <{values = dense<[1, 2, 3, -4]> : tensor<4xi8>}> : () -> tensor<4x!quant.uniform<i8:f32, 5.000000e-01:-3>>
  return %3 : tensor<4x!quant.uniform<i8:f32, 0.5:-3>>
}
tosa.variable @state = dense<1.0> : tensor<1xf32>
tosa.variable @unset : tensor<2x3xi32>
func.func @control(%c: tensor<i1>, %x: !one) -> !one {
  %0 = tosa.cond_if %c : tensor<i1> -> !one {
    tosa.yield %x : !one
  } else {
    %y = tosa.variable_read @state : !one
    tosa.yield %y : !one
  }
  %1 = tosa.cond_if %c (%a = %0) : tensor<i1> (!one) -> !one {
  ^bb0(%a: !one):
    tosa.yield %a : !one
  } else {
  ^bb0(%a: !one):
    tosa.yield %a : !one
  }
  %2 = tosa.while_loop (%a = %1) : (!one) -> !one {
    %more = tosa.greater %a, %x : (!one, !one) -> tensor<1xi1>
    tosa.yield %more : tensor<1xi1>
  } do {
  ^bb0(%a: !one):
    tosa.yield %a : !one
  }
  tosa.variable_write @state, %2 : !one
  return %2 : !one
}
