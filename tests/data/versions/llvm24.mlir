// llvm22.mlir as iree-opt 3.14 prints it, which is LLVM 24's spelling.
module {
  func.func @f(%arg0: tensor<1x4x4x2xi8>, %arg1: tensor<2x1x1x2xi8>, %arg2: tensor<2xi32>, %arg3: tensor<2x3xf32>, %arg4: tensor<f32>, %arg5: tensor<1x2x2xf32>) -> (tensor<1x4x4x2xi8>, tensor<2x6xf32>, tensor<1x2x2xf32>) {
    %0 = tosa.const  values(dense<-128> : tensor<1xi8>) : () -> tensor<1xi8>
    %1 = tosa.const  values(dense<3> : tensor<1xi8>) : () -> tensor<1xi8>
    %2 = tosa.conv2d %arg0, %arg1, %arg2, %0, %1 pad([0, 0, 0, 0]) stride([1, 1]) dilation([1, 1]) acc_type(i32)  : (tensor<1x4x4x2xi8>, tensor<2x1x1x2xi8>, tensor<2xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x4x4x2xi32>
    %3 = tosa.const  values(dense<2> : tensor<1xi8>) : () -> tensor<1xi8>
    %4 = tosa.mul %2, %2, %3 : (tensor<1x4x4x2xi32>, tensor<1x4x4x2xi32>, tensor<1xi8>) -> tensor<1x4x4x2xi32>
    %5 = tosa.intdiv %4, %2 : (tensor<1x4x4x2xi32>, tensor<1x4x4x2xi32>) -> tensor<1x4x4x2xi32>
    %6 = tosa.const  values(dense<1000> : tensor<1xi32>) : () -> tensor<1xi32>
    %7 = tosa.const  values(dense<20> : tensor<1xi8>) : () -> tensor<1xi8>
    %8 = tosa.const  values(dense<0> : tensor<1xi32>) : () -> tensor<1xi32>
    %9 = tosa.const  values(dense<-5> : tensor<1xi8>) : () -> tensor<1xi8>
    %10 = tosa.rescale %5, %6, %7, %8, %9 scale32(true) rounding_mode<DOUBLE_ROUND> per_channel(false) input_unsigned(false) output_unsigned(false) : (tensor<1x4x4x2xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<1x4x4x2xi8>
    %11 = tosa.clamp %10 min_val(-5 : i8) max_val(127 : i8) : (tensor<1x4x4x2xi8>) -> tensor<1x4x4x2xi8>
    %12 = tosa.const_shape  values(dense<1> : tensor<4xindex>) : () -> !tosa.shape<4>
    %13 = tosa.const_shape  values(dense<0> : tensor<2xindex>) : () -> !tosa.shape<2>
    %14 = tosa.const_shape  values(dense<0> : tensor<2xindex>) : () -> !tosa.shape<2>
    %15 = tosa.resize %11, %12, %13, %14 mode<NEAREST_NEIGHBOR> : (tensor<1x4x4x2xi8>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x4x4x2xi8>
    %16 = tosa.transpose %arg3 perms([1, 0]) : (tensor<2x3xf32>) -> tensor<3x2xf32>
    %17 = tosa.const_shape  values(dense<[1, 0, 0, 1]> : tensor<4xindex>) : () -> !tosa.shape<4>
    %18 = tosa.const_shape  values(dense<1> : tensor<1xindex>) : () -> !tosa.shape<1>
    %19 = tosa.reshape %arg4, %18 : (tensor<f32>, !tosa.shape<1>) -> tensor<1xf32>
    %20 = tosa.pad %16, %17, %19 : (tensor<3x2xf32>, !tosa.shape<4>, tensor<1xf32>) -> tensor<4x3xf32>
    %21 = tosa.const_shape  values(dense<[2, 6]> : tensor<2xindex>) : () -> !tosa.shape<2>
    %22 = tosa.reshape %20, %21 : (tensor<4x3xf32>, !tosa.shape<2>) -> tensor<2x6xf32>
    %23 = tosa.const_shape  values(dense<[1, 0]> : tensor<2xindex>) : () -> !tosa.shape<2>
    %24 = tosa.const_shape  values(dense<[1, 6]> : tensor<2xindex>) : () -> !tosa.shape<2>
    %25 = tosa.slice %22, %23, %24 : (tensor<2x6xf32>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x6xf32>
    %26 = tosa.const_shape  values(dense<[2, 1]> : tensor<2xindex>) : () -> !tosa.shape<2>
    %27 = tosa.tile %25, %26 : (tensor<1x6xf32>, !tosa.shape<2>) -> tensor<2x6xf32>
    %28 = tosa.const  values(dense<0.000000e+00> : tensor<1xf32>) : () -> tensor<1xf32>
    %29 = tosa.const  values(dense<0.000000e+00> : tensor<1xf32>) : () -> tensor<1xf32>
    %30 = tosa.negate %27, %28, %29 : (tensor<2x6xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x6xf32>
    %31 = tosa.const  values(dense<2.000000e+00> : tensor<1x2x2xf32>) : () -> tensor<1x2x2xf32>
    %32 = tosa.const  values(dense<0.000000e+00> : tensor<1xf32>) : () -> tensor<1xf32>
    %33 = tosa.const  values(dense<0.000000e+00> : tensor<1xf32>) : () -> tensor<1xf32>
    %34 = tosa.matmul %arg5, %31, %32, %33 : (tensor<1x2x2xf32>, tensor<1x2x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x2xf32>
    return %15, %30, %34 : tensor<1x4x4x2xi8>, tensor<2x6xf32>, tensor<1x2x2xf32>
  }
  func.func @g(%arg0: memref<8x8xf16, 3>, %arg1: memref<8x8xf16>, %arg2: index, %arg3: vector<2x2xf16>) -> vector<2x2xf16> {
    %0 = nvgpu.device_async_copy %arg1[%arg2, %arg2], %arg0[%arg2, %arg2], 8 bypassL1 : memref<8x8xf16> to memref<8x8xf16, 3>
    nvgpu.device_async_wait %0 numGroups = 1
    %1 = nvgpu.ldmatrix %arg0[%arg2, %arg2] numTiles = 4 transpose = true : memref<8x8xf16, 3> -> vector<4x2xf16>
    %2 = nvgpu.mma.sync(%1, %arg3, %arg3) mmaShape = [16, 8, 16] : (vector<4x2xf16>, vector<2x2xf16>, vector<2x2xf16>) -> vector<2x2xf16>
    return %2 : vector<2x2xf16>
  }
}

