// c = a @ b for any sizes. Each block stages 16 x 16 tiles of a and b in shared memory.
func.func @matmul(%a: memref<?x?xf32>, %b: memref<?x?xf32>, %c: memref<?x?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %m = memref.dim %a, %c0 : memref<?x?xf32>
  %depth = memref.dim %a, %c1 : memref<?x?xf32>
  %n = memref.dim %b, %c1 : memref<?x?xf32>
  %across = arith.ceildivui %n, %c16 : index
  %down = arith.ceildivui %m, %c16 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %across, %gy = %down, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c16, %sy = %c16, %sz = %c1)
             workgroup(%a_tile: memref<16x16xf32, #gpu.address_space<workgroup>>,
                       %b_tile: memref<16x16xf32, #gpu.address_space<workgroup>>) {
    %zero = arith.constant 0.0 : f32
    %row = affine.apply affine_map<(b, t) -> (b * 16 + t)>(%by, %ty)
    %col = affine.apply affine_map<(b, t) -> (b * 16 + t)>(%bx, %tx)
    %has_row = arith.cmpi ult, %row, %m : index
    %has_col = arith.cmpi ult, %col, %n : index
    %total = scf.for %start = %c0 to %depth step %c16 iter_args(%so_far = %zero) -> f32 {
      %a_col = arith.addi %start, %tx : index
      %has_a_col = arith.cmpi ult, %a_col, %depth : index
      %in_a = arith.andi %has_row, %has_a_col : i1
      %x = scf.if %in_a -> f32 {
        %v = memref.load %a[%row, %a_col] : memref<?x?xf32>
        scf.yield %v : f32
      } else {
        scf.yield %zero : f32
      }
      %b_row = arith.addi %start, %ty : index
      %has_b_row = arith.cmpi ult, %b_row, %depth : index
      %in_b = arith.andi %has_b_row, %has_col : i1
      %y = scf.if %in_b -> f32 {
        %v = memref.load %b[%b_row, %col] : memref<?x?xf32>
        scf.yield %v : f32
      } else {
        scf.yield %zero : f32
      }
      memref.store %x, %a_tile[%ty, %tx] : memref<16x16xf32, #gpu.address_space<workgroup>>
      memref.store %y, %b_tile[%ty, %tx] : memref<16x16xf32, #gpu.address_space<workgroup>>
      gpu.barrier
      %more = scf.for %k = %c0 to %c16 step %c1 iter_args(%sum = %so_far) -> f32 {
        %p = memref.load %a_tile[%ty, %k] : memref<16x16xf32, #gpu.address_space<workgroup>>
        %q = memref.load %b_tile[%k, %tx] : memref<16x16xf32, #gpu.address_space<workgroup>>
        %product = arith.mulf %p, %q : f32
        %next = arith.addf %sum, %product : f32
        scf.yield %next : f32
      }
      gpu.barrier
      scf.yield %more : f32
    }
    %in_c = arith.andi %has_row, %has_col : i1
    scf.if %in_c {
      memref.store %total, %c[%row, %col] : memref<?x?xf32>
    }
    gpu.terminator
  }
  return
}
