// llvm19.mlir in LLVM 22's spelling.
module {
  func.func @f(%x: tensor<1x4x4x2xi8>, %w: tensor<2x1x1x2xi8>, %b: tensor<2xi32>, %f: tensor<2x3xf32>, %fill: tensor<f32>, %m: tensor<1x2x2xf32>) -> (tensor<1x4x4x2xi8>, tensor<2x6xf32>, tensor<1x2x2xf32>) {
    %input_zp = "tosa.const"() <{values = dense<-128> : tensor<1xi8>}> : () -> tensor<1xi8>
    %weight_zp = "tosa.const"() <{values = dense<3> : tensor<1xi8>}> : () -> tensor<1xi8>
    %0 = tosa.conv2d %x, %w, %b, %input_zp, %weight_zp {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x4x4x2xi8>, tensor<2x1x1x2xi8>, tensor<2xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x4x4x2xi32>
    %shift = "tosa.const"() <{values = dense<2> : tensor<1xi8>}> : () -> tensor<1xi8>
    %1 = tosa.mul %0, %0, %shift : (tensor<1x4x4x2xi32>, tensor<1x4x4x2xi32>, tensor<1xi8>) -> tensor<1x4x4x2xi32>
    %2 = tosa.intdiv %1, %0 : (tensor<1x4x4x2xi32>, tensor<1x4x4x2xi32>) -> tensor<1x4x4x2xi32>
    %multiplier = "tosa.const"() <{values = dense<1000> : tensor<1xi32>}> : () -> tensor<1xi32>
    %shift_1 = "tosa.const"() <{values = dense<20> : tensor<1xi8>}> : () -> tensor<1xi8>
    %input_zp_1 = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
    %output_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
    %3 = tosa.rescale %2, %multiplier, %shift_1, %input_zp_1, %output_zp {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = DOUBLE_ROUND, scale32 = true} : (tensor<1x4x4x2xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<1x4x4x2xi8>
    %4 = tosa.clamp %3 {max_val = 127 : i8, min_val = -5 : i8} : (tensor<1x4x4x2xi8>) -> tensor<1x4x4x2xi8>
    %scale = tosa.const_shape {values = dense<1> : tensor<4xindex>} : () -> !tosa.shape<4>
    %offset = tosa.const_shape {values = dense<0> : tensor<2xindex>} : () -> !tosa.shape<2>
    %border = tosa.const_shape {values = dense<0> : tensor<2xindex>} : () -> !tosa.shape<2>
    %5 = tosa.resize %4, %scale, %offset, %border {mode = NEAREST_NEIGHBOR} : (tensor<1x4x4x2xi8>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x4x4x2xi8>
    %6 = tosa.transpose %f {perms = array<i32: 1, 0>} : (tensor<2x3xf32>) -> tensor<3x2xf32>
    %padding = tosa.const_shape {values = dense<[1, 0, 0, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
    %shape = tosa.const_shape {values = dense<1> : tensor<1xindex>} : () -> !tosa.shape<1>
    %v_1 = tosa.reshape %fill, %shape : (tensor<f32>, !tosa.shape<1>) -> tensor<1xf32>
    %7 = tosa.pad %6, %padding, %v_1 : (tensor<3x2xf32>, !tosa.shape<4>, tensor<1xf32>) -> tensor<4x3xf32>
    %new_shape = tosa.const_shape {values = dense<[2, 6]> : tensor<2xindex>} : () -> !tosa.shape<2>
    %8 = tosa.reshape %7, %new_shape : (tensor<4x3xf32>, !tosa.shape<2>) -> tensor<2x6xf32>
    %start = tosa.const_shape {values = dense<[1, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
    %size = tosa.const_shape {values = dense<[1, 6]> : tensor<2xindex>} : () -> !tosa.shape<2>
    %9 = tosa.slice %8, %start, %size : (tensor<2x6xf32>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x6xf32>
    %multiples = tosa.const_shape {values = dense<[2, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
    %10 = tosa.tile %9, %multiples : (tensor<1x6xf32>, !tosa.shape<2>) -> tensor<2x6xf32>
    %input_zp_2 = "tosa.const"() <{values = dense<0.000000e+00> : tensor<1xf32>}> : () -> tensor<1xf32>
    %output_zp_1 = "tosa.const"() <{values = dense<0.000000e+00> : tensor<1xf32>}> : () -> tensor<1xf32>
    %11 = tosa.negate %10, %input_zp_2, %output_zp_1 : (tensor<2x6xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x6xf32>
    %c = "tosa.const"() <{values = dense<2.000000e+00> : tensor<1x2x2xf32>}> : () -> tensor<1x2x2xf32>
    %a_zp = "tosa.const"() <{values = dense<0.000000e+00> : tensor<1xf32>}> : () -> tensor<1xf32>
    %b_zp = "tosa.const"() <{values = dense<0.000000e+00> : tensor<1xf32>}> : () -> tensor<1xf32>
    %12 = tosa.matmul %m, %c, %a_zp, %b_zp : (tensor<1x2x2xf32>, tensor<1x2x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x2xf32>
    return %5, %11, %12 : tensor<1x4x4x2xi8>, tensor<2x6xf32>, tensor<1x2x2xf32>
  }
  func.func @g(%m: memref<8x8xf16, 3>, %g: memref<8x8xf16>, %i: index, %b: vector<2x2xf16>) -> vector<2x2xf16> {
    %t = nvgpu.device_async_copy %g[%i, %i], %m[%i, %i], 8 {bypassL1} : memref<8x8xf16> to memref<8x8xf16, 3>
    nvgpu.device_async_wait %t {numGroups = 1 : i32}
    %a = nvgpu.ldmatrix %m[%i, %i] {numTiles = 4 : i32, transpose = true} : memref<8x8xf16, 3> -> vector<4x2xf16>
    %d = nvgpu.mma.sync(%a, %b, %b) {mmaShape = [16, 8, 16]} : (vector<4x2xf16>, vector<2x2xf16>, vector<2x2xf16>) -> vector<2x2xf16>
    return %d : vector<2x2xf16>
  }
}
