// As LLVM 19 spells it. llvm22.mlir and llvm24.mlir are the same program.
func.func @f(%x: tensor<1x4x4x2xi8>, %w: tensor<2x1x1x2xi8>, %b: tensor<2xi32>, %f: tensor<2x3xf32>, %fill: tensor<f32>, %m: tensor<1x2x2xf32>) -> (tensor<1x4x4x2xi8>, tensor<2x6xf32>, tensor<1x2x2xf32>) {
  %0 = tosa.conv2d %x, %w, %b {dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, quantization_info = #tosa.conv_quant<input_zp = -128, weight_zp = 3>} : (tensor<1x4x4x2xi8>, tensor<2x1x1x2xi8>, tensor<2xi32>) -> tensor<1x4x4x2xi32>
  %1 = tosa.mul %0, %0 {shift = 2 : i8} : (tensor<1x4x4x2xi32>, tensor<1x4x4x2xi32>) -> tensor<1x4x4x2xi32>
  %2 = tosa.int_div %1, %0 : (tensor<1x4x4x2xi32>, tensor<1x4x4x2xi32>) -> tensor<1x4x4x2xi32>
  %3 = tosa.rescale %2 {double_round = true, input_zp = 0 : i32, multiplier = array<i32: 1000>, output_zp = -5 : i32, per_channel = false, scale32 = true, shift = array<i8: 20>} : (tensor<1x4x4x2xi32>) -> tensor<1x4x4x2xi8>
  %4 = tosa.clamp %3 {max_fp = 0.0 : f32, max_int = 200 : i64, min_fp = 0.0 : f32, min_int = -5 : i64} : (tensor<1x4x4x2xi8>) -> tensor<1x4x4x2xi8>
  %5 = tosa.resize %4 {border = array<i64: 0, 0>, mode = "NEAREST_NEIGHBOR", offset = array<i64: 0, 0>, scale = array<i64: 1, 1, 1, 1>} : (tensor<1x4x4x2xi8>) -> tensor<1x4x4x2xi8>
  %perms = "tosa.const"() <{value = dense<[1, 0]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %6 = tosa.transpose %f, %perms : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<3x2xf32>
  %padding = "tosa.const"() <{value = dense<[[1, 0], [0, 1]]> : tensor<2x2xi32>}> : () -> tensor<2x2xi32>
  %7 = tosa.pad %6, %padding, %fill : (tensor<3x2xf32>, tensor<2x2xi32>, tensor<f32>) -> tensor<4x3xf32>
  %8 = tosa.reshape %7 {new_shape = array<i64: 2, 6>} : (tensor<4x3xf32>) -> tensor<2x6xf32>
  %9 = tosa.slice %8 {size = array<i64: 1, 6>, start = array<i64: 1, 0>} : (tensor<2x6xf32>) -> tensor<1x6xf32>
  %10 = tosa.tile %9 {multiples = array<i64: 2, 1>} : (tensor<1x6xf32>) -> tensor<2x6xf32>
  %11 = tosa.negate %10 : (tensor<2x6xf32>) -> tensor<2x6xf32>
  %c = "tosa.const"() <{value = dense<2.0> : tensor<1x2x2xf32>}> : () -> tensor<1x2x2xf32>
  %12 = tosa.matmul %m, %c : (tensor<1x2x2xf32>, tensor<1x2x2xf32>) -> tensor<1x2x2xf32>
  return %5, %11, %12 : tensor<1x4x4x2xi8>, tensor<2x6xf32>, tensor<1x2x2xf32>
}
func.func @g(%m: memref<8x8xf16, 3>, %g: memref<8x8xf16>, %i: index, %b: vector<2x2xf16>) -> vector<2x2xf16> {
  %t = nvgpu.device_async_copy %g[%i, %i], %m[%i, %i], 8 {bypassL1} : memref<8x8xf16> to memref<8x8xf16, 3>
  nvgpu.device_async_wait %t {numGroups = 1 : i32}
  %a = nvgpu.ldmatrix %m[%i, %i] {numTiles = 4 : i32, transpose = true} : memref<8x8xf16, 3> -> vector<4x2xf16>
  %d = nvgpu.mma.sync(%a, %b, %b) {mmaShape = [16, 8, 16]} : (vector<4x2xf16>, vector<2x2xf16>, vector<2x2xf16>) -> vector<2x2xf16>
  return %d : vector<2x2xf16>
}
