// A kernel in the form that outlining leaves: its own function, a workgroup attribution, a global and a helper.
// WAVEFRONTS: 32 16 1024 2
// IDEAL: 32 16 32 2
module attributes {gpu.container_module} {
  gpu.module @kernels {
    memref.global "private" @flags : memref<64xi32, #gpu.address_space<workgroup>>
    func.func @mirror(%i: index) -> index {
      %last = arith.constant 31 : index
      %m = arith.subi %last, %i : index
      return %m : index
    }
    gpu.func @reverse(%in: memref<32x32xf32>, %out: memref<32x32xf32>, %rows: index)
        workgroup(%tile: memref<2x32x32xf32, #gpu.address_space<workgroup>>) kernel {
      %c0 = arith.constant 0 : index
      %c2 = arith.constant 2 : index
      %one = arith.constant 1 : i32
      %lane = gpu.lane_id
      %warp = gpu.subgroup_id : index
      %t = gpu.thread_id x
      %flags = memref.get_global @flags : memref<64xi32, #gpu.address_space<workgroup>>
      %stage = memref.subview %tile[1, 0, 0] [1, 32, 32] [1, 1, 1] : memref<2x32x32xf32, #gpu.address_space<workgroup>> to memref<32x32xf32, strided<[32, 1], offset: 1024>, #gpu.address_space<workgroup>>
      scf.for %row = %warp to %rows step %c2 {
        %v = memref.load %in[%row, %lane] : memref<32x32xf32>
        memref.store %v, %stage[%row, %lane] : memref<32x32xf32, strided<[32, 1], offset: 1024>, #gpu.address_space<workgroup>>
      }
      affine.for %i = 0 to 8 {
        memref.store %one, %flags[%t] : memref<64xi32, #gpu.address_space<workgroup>>
      }
      gpu.barrier
      %other = func.call @mirror(%lane) : (index) -> index
      scf.for %col = %warp to %rows step %c2 {
        %v = memref.load %stage[%other, %col] : memref<32x32xf32, strided<[32, 1], offset: 1024>, #gpu.address_space<workgroup>>
        memref.store %v, %out[%col, %lane] : memref<32x32xf32>
      }
      %flag = memref.load %flags[%t] : memref<64xi32, #gpu.address_space<workgroup>>
      gpu.return
    }
  }
  func.func @main(%in: memref<32x32xf32>, %out: memref<32x32xf32>) {
    %c1 = arith.constant 1 : index
    %c32 = arith.constant 32 : index
    %threads = arith.addi %c32, %c32 : index
    gpu.launch_func @kernels::@reverse blocks in (%c1, %c1, %c1) threads in (%threads, %c1, %c1) args(%in : memref<32x32xf32>, %out : memref<32x32xf32>, %c32 : index)
    return
  }
}
