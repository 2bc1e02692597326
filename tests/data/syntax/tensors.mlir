// The ops that a model has around its TOSA, and after it.
#same = affine_map<(i, j) -> (i, j)>
#loc1 = loc("model.py":3:4)
!square = tensor<4x4xf32>
module @model {
  func.func public @tensors(%t: !square loc(#loc1), %n: index {my.name = "n"} loc(#loc2), %x: f32) -> tensor<?x4xf32> {
    %0 = tensor.empty(%n) : tensor<?x4xf32> loc(#loc2)
    %1 = tensor.cast %t : !square to tensor<?x4xf32> loc(fused[#loc1, "a"])
    %2 = tensor.dim %1, %n : tensor<?x4xf32>
    %3 = tensor.extract %t[%n, %n] : !square
    %4 = tensor.insert %3 into %t[%n, %n] : !square
    %5 = tensor.extract_slice %4[%n, 0] [2, 4] [1, 1] : !square to tensor<2x4xf32>
    %6 = tensor.insert_slice %5 into %0[0, 0] [2, 4] [1, 1] : tensor<2x4xf32> into tensor<?x4xf32>
    %7 = tensor.collapse_shape %t [[0, 1]] : !square into tensor<16xf32>
    %8 = tensor.expand_shape %7 [[0, 1]] output_shape [2, 8] : tensor<16xf32> into tensor<2x8xf32>
    %9 = tensor.from_elements %x, %3 : tensor<2xf32>
    %10 = tensor.splat %x : tensor<2xf32>
    %11 = tensor.concat dim(0) %9, %10 : (tensor<2xf32>, tensor<2xf32>) -> tensor<4xf32>
    %12 = tensor.pad %11 low[1] high[%n] {
    ^bb0(%i: index):
      tensor.yield %x : f32
    } : tensor<4xf32> to tensor<?xf32>
    %13 = tensor.generate %n {
    ^bb0(%i: index):
      tensor.yield %x : f32
    } : tensor<?xf32>
    %14 = bufferization.to_buffer %t read_only : !square to memref<4x4xf32>
    %15 = bufferization.to_tensor %14 restrict writable : memref<4x4xf32> to !square
    %16 = bufferization.alloc_tensor() copy(%15) : !square
    bufferization.materialize_in_destination %16 in writable %14 : (!square, memref<4x4xf32>) -> ()
    %17 = scf.forall (%i) = (0) to (4) step (2) shared_outs(%out = %t) -> (!square) {
      scf.forall.in_parallel {
        tensor.parallel_insert_slice %5 into %out[%i, 0] [2, 4] [1, 1] : tensor<2x4xf32> into !square
      }
    }
    return %6 : tensor<?x4xf32>
  } loc(#loc2)
  func.func @linear_algebra(%t: !square, %v: tensor<4xf32>, %x: f32, %m: memref<4x4xf32>, %image: tensor<1x4x4x1xf32>, %k: tensor<1x1x1x1xf32>) -> !square {
    %0 = linalg.fill ins(%x : f32) outs(%t : !square) -> !square
    linalg.fill ins(%x : f32) outs(%m : memref<4x4xf32>)
    %1 = linalg.matmul ins(%t, %t : !square, !square) outs(%0 : !square) -> !square
    %2 = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel", "parallel"]} ins(%1 : !square) outs(%0 : !square) attrs = {my.tag} {
    ^bb0(%in: f32, %out: f32):
      %i = linalg.index 0 : index
      %sum = arith.addf %in, %out : f32
      linalg.yield %sum : f32
    } -> !square
    %3 = linalg.transpose ins(%2 : !square) outs(%0 : !square) permutation = [1, 0]
    %4 = linalg.broadcast ins(%v : tensor<4xf32>) outs(%3 : !square) dimensions = [1]
    %5 = linalg.reduce ins(%4 : !square) outs(%v : tensor<4xf32>) dimensions = [1] (%a: f32, %b: f32) {
      %sum = arith.addf %a, %b : f32
      linalg.yield %sum : f32
    }
    %6 = linalg.reduce { arith.addf } ins(%4 : !square) outs(%v : tensor<4xf32>) dimensions = [0]
    %7 = linalg.map { math.exp } ins(%4 : !square) outs(%t : !square)
    %8 = linalg.add ins(%7, %7 : !square, !square) outs(%t : !square) -> !square
    %9 = linalg.conv_2d_nhwc_hwcf {dilations = dense<1> : tensor<2xi64>, strides = dense<1> : tensor<2xi64>} ins(%image, %k : tensor<1x4x4x1xf32>, tensor<1x1x1x1xf32>) outs(%image : tensor<1x4x4x1xf32>) -> tensor<1x4x4x1xf32>
    %10 = linalg.softmax dimension(1) ins(%8 : !square) outs(%t : !square) -> !square
    %11 = linalg.matmul indexing_maps = [affine_map<(i, j, k) -> (k, i)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>] ins(%t, %10 : !square, !square) outs(%0 : !square) -> !square
    return %11 : !square
  }
  func.func @constants() attributes {
      "quoted name" = "tab\t, quote\", 東京", nested = {a = [1, 2.5, @x::@y, i32, unit], b = array<i1: true, false>, c = array<f32: 1.5>, d = array<i64>},
      wide = 170141183460469231731687303715884105728 : ui128, f = (i32) -> ((f32) -> i1), t = tuple<complex<f32>, none, vector<2x[4]xf8E4M3FN>>} {
    %0 = arith.constant dense_resource<weights> : tensor<2xi32>
    %1 = arith.constant dense_resource<__elided__> : tensor<1000xf32>
    %2 = arith.constant dense<"0x0000803F000000C0"> : tensor<2xf32>
    %3 = arith.constant dense<[[true, false], [false, true]]> : tensor<2x2xi1>
    %4 = arith.constant dense<"0x05"> : tensor<3xi1>
    %5 = arith.constant dense<> : tensor<0x4xf32>
    %6 = arith.constant dense<255> : tensor<1000000x1000000xi8>
    %7 = arith.constant dense<(1.0, 2.0)> : tensor<2xcomplex<f32>>
    %8 = arith.constant sparse<[[0]], [1.5]> : tensor<4xf32>
    %9 = arith.constant dense<[0.1, 65504.0, 1.0e-7, 70000.0]> : tensor<4xf16>
    %10 = arith.constant dense<[-8, 7]> : tensor<2xi4>
    %11 = arith.constant 0.1 : f80
    %12 = arith.constant 0x3FFF8000000000000000000000000000 : f128
    return
  }
}
#loc2 = loc(callsite("f"(#loc1) at #loc1))
{-#
  dialect_resources: {
    builtin: {
      weights: "0x040000000100000002000000"
    }
  }
#-}
