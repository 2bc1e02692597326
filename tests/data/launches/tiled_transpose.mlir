// A tile is turned in shared memory, so a warp both reads and writes global memory along a row.
func.func @transpose(%in: memref<64x64xf32>, %out: memref<64x64xf32>) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c8 = arith.constant 8 : index
  %c32 = arith.constant 32 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c2, %gy = %c2, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c8, %sz = %c1) {
    %tile = memref.alloc() : memref<32x32xf32, 3>
    scf.for %r = %ty to %c32 step %c8 {
      %row = affine.apply affine_map<(b, t) -> (b * 32 + t)>(%by, %r)
      %col = affine.apply affine_map<(b, t) -> (b * 32 + t)>(%bx, %tx)
      %x = memref.load %in[%row, %col] : memref<64x64xf32>
      memref.store %x, %tile[%r, %tx] : memref<32x32xf32, 3>
    }
    gpu.barrier
    scf.for %r = %ty to %c32 step %c8 {
      %row = affine.apply affine_map<(b, t) -> (b * 32 + t)>(%bx, %r)
      %col = affine.apply affine_map<(b, t) -> (b * 32 + t)>(%by, %tx)
      %x = memref.load %tile[%tx, %r] : memref<32x32xf32, 3>
      memref.store %x, %out[%row, %col] : memref<64x64xf32>
    }
    gpu.terminator
  }
  return
}
