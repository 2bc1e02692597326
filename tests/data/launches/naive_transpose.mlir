// Each thread moves one element: a warp reads along a row, and writes down a column.
func.func @transpose(%in: memref<64x64xf32>, %out: memref<64x64xf32>) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c8 = arith.constant 8 : index
  %c32 = arith.constant 32 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c2, %gy = %c8, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c8, %sz = %c1) {
    %row = gpu.global_id y
    %col = gpu.global_id x
    %v = memref.load %in[%row, %col] : memref<64x64xf32>
    memref.store %v, %out[%col, %row] : memref<64x64xf32>
    gpu.terminator
  }
  return
}
