// The ops that GPU kernels are made of.
#skew = affine_map<(i)[n] -> (i * 2 + n floordiv 4 - (i + 1) mod 3, -i + 7)>
#small = affine_set<(i)[n] : (i >= 0, n - i - 1 >= 0)>
!tile = memref<8x32xf32, #gpu.address_space<workgroup>>
!barriers = !nvgpu.mbarrier.group<memorySpace = #gpu.address_space<workgroup>>
!map = !nvgpu.tensormap.descriptor<tensor = memref<64x64xf16, 3>, swizzle = swizzle_128b, l2promo = none, oob = zero, interleave = none>
!matrix = !nvgpu.warpgroup.descriptor<tensor = memref<64x64xf16, 3>>
!sums = !nvgpu.warpgroup.accumulator<fragmented = vector<64x64xf32>>
module attributes {gpu.container_module} {
  memref.global "private" @scratch : memref<64xf32, 3>
  memref.global "private" constant @ramp : memref<2xi32> = dense<[1, 2]> {alignment = 16 : i64}
  memref.global @later : memref<2xi32> = uninitialized
  func.func private @outside(i32 {my.flag}, memref<*xf32>) -> (f32 {my.unit = "m"}) attributes {llvm.emit_c_interface}
  func.func @arithmetic(%a: i32, %b: f32, %v: vector<4xf32>, %i: index, %any: memref<*xf32>) -> f32 {
    %c = arith.constant 3 : i32
    %t = arith.constant true
    %cv = arith.constant dense<[1.0, -0.0, 0x7FC00001, 3.14159274]> : vector<4xf32>
    %0 = arith.addi %a, %c overflow<nsw, nuw> : i32
    %1 = arith.shrui %0, %c exact : i32
    %2 = arith.remsi %1, %c : i32
    %3 = arith.cmpi sle, %2, %c : i32
    %4 = arith.select %3, %a, %c : i32
    %5 = arith.cmpf "olt", %v, %cv : vector<4xf32>
    %6 = arith.select %5, %v, %cv : vector<4xi1>, vector<4xf32>
    %7 = arith.mulf %b, %b fastmath<fast> : f32
    %8 = arith.truncf %7 to_nearest_even : f32 to f16
    %9 = arith.extf %8 : f16 to f32
    %10 = arith.index_cast %i : index to i32
    %11 = arith.trunci %10 : i32 to i8
    %low, %high = arith.mului_extended %a, %a : i32
    %sum, %carry = arith.addui_extended %a, %a : i32, i1
    %12 = math.fma %b, %7, %9 : f32
    %13 = math.exp %12 fastmath<afn> : f32
    %14 = math.powf %13, %b : f32
    %15 = math.fpowi %14, %a : f32, i32
    %16 = math.ctpop %a : i32
    %17 = math.isnan %15 : f32
    %18 = call @outside(%4, %any) : (i32, memref<*xf32>) -> f32
    %19 = builtin.unrealized_conversion_cast %18 : f32 to i32
    %20 = ub.poison : f32
    cf.assert %t, "never"
    cf.cond_br %17, ^left(%18 : f32), ^right
  ^right:
    cf.br ^left(%b : f32)
  ^left(%r: f32):
    return %r : f32
  }
  func.func @memory(%n: index, %x: f32, %raw: memref<1024xi8>) {
    %m = memref.alloc(%n) {alignment = 64 : i64} : memref<?x32xf32>
    %s = memref.alloca() : memref<8x32xf32>
    memref.store %x, %m[%n, %n] : memref<?x32xf32>
    %0 = memref.load %s[%n, %n] {nontemporal = true} : memref<8x32xf32>
    %1 = memref.subview %s[%n, 4] [2, 8] [1, 1] : memref<8x32xf32> to memref<2x8xf32, strided<[32, 1], offset: ?>>
    %2 = memref.cast %s : memref<8x32xf32> to memref<?x32xf32>
    memref.copy %m, %2 : memref<?x32xf32> to memref<?x32xf32>
    %3 = memref.collapse_shape %s [[0, 1]] : memref<8x32xf32> into memref<256xf32>
    %4 = memref.expand_shape %3 [[0, 1]] output_shape [16, 16] : memref<256xf32> into memref<16x16xf32>
    %5 = memref.reinterpret_cast %s to offset: [0], sizes: [4, %n], strides: [64, 1] : memref<8x32xf32> to memref<4x?xf32, strided<[64, 1]>>
    %6 = memref.view %raw[%n][] : memref<1024xi8> to memref<16xf32>
    %7 = memref.dim %m, %n : memref<?x32xf32>
    %8 = memref.atomic_rmw addf %x, %s[%n, %n] : (f32, memref<8x32xf32>) -> f32
    %9 = memref.get_global @scratch : memref<64xf32, 3>
    %10 = memref.memory_space_cast %9 : memref<64xf32, 3> to memref<64xf32>
    %11 = memref.assume_alignment %s, 16 : memref<8x32xf32>
    %12 = memref.transpose %s (i, j) -> (j, i) : memref<8x32xf32> to memref<32x8xf32, strided<[1, 32]>>
    %13:4 = memref.extract_strided_metadata %3 : memref<256xf32> -> memref<f32>, index, index, index
    %14 = memref.extract_aligned_pointer_as_index %s : memref<8x32xf32> -> index
    memref.dealloc %m : memref<?x32xf32>
    return
  }
  func.func @loops(%n: index, %x: f32, %c: i1, %m: memref<8x32xf32>, %k: i32) -> f32 {
    %0:2 = scf.for %i = %n to %n step %n iter_args(%a = %x, %b = %x) -> (f32, f32) {
      %y = scf.if %c -> (f32) {
        scf.yield %a : f32
      } else {
        scf.yield %b : f32
      }
      scf.yield %y, %a : f32, f32
    } {unroll}
    scf.for unsigned %i = %k to %k step %k : i32 {
      scf.if %c {
        %y = arith.negf %x : f32
      }
    }
    %y = scf.while (%a = %0#1) : (f32) -> f32 {
      scf.condition(%c) %a : f32
    } do {
    ^bb0(%b: f32):
      scf.yield %b : f32
    }
    scf.parallel (%i, %j) = (%n, %n) to (%n, %n) step (%n, %n) {
      memref.store %x, %m[%i, %j] : memref<8x32xf32>
    }
    %total = scf.parallel (%i) = (%n) to (%n) step (%n) init (%x) -> f32 {
      scf.reduce(%x : f32) {
      ^bb0(%a: f32, %b: f32):
        scf.reduce.return %a : f32
      }
    }
    scf.forall (%i, %j) in (4, %n) {
      memref.store %x, %m[%i, %j] : memref<8x32xf32>
    } {mapping = [#gpu.thread<y>, #gpu.thread<x>]}
    %z = scf.execute_region -> f32 {
      scf.yield %x : f32
    }
    affine.for %i = 0 to 8 {
      affine.for %j = max #skew(%i)[%n] to %n step 2 {
        %p = affine.apply affine_map<(d0)[s0] -> (d0 ceildiv 2 + s0 * 3)>(%i)[%n]
        %q = affine.min #skew(%j)[%n]
        %v = affine.load %m[%i + 1, symbol(%n) - %j mod 4 + %i] : memref<8x32xf32>
        affine.if #small(%i)[%n] {
          affine.store %v, %m[0, %j] : memref<8x32xf32>
        } else {
          %w = affine.vector_load %m[%i, 0] : memref<8x32xf32>, vector<4xf32>
          affine.vector_store %w, %m[%i, 4] : memref<8x32xf32>, vector<4xf32>
        }
      }
    }
    %s = affine.for %i = affine_map<()[s0] -> (s0 + 1)>()[%n] to min #skew(%n)[%n] iter_args(%a = %x) -> (f32) {
      affine.yield %a : f32
    }
    %row, %col = affine.delinearize_index %n into (8, %n) : index, index
    %flat = affine.linearize_index disjoint [%row, %col] by (8, 32) : index
    return %s : f32
  }
  func.func @vectors(%m: memref<8x32xf32>, %t: tensor<8x32xf32>, %i: index, %x: f32, %q: vector<4x4xf32>) {
    %0 = vector.load %m[%i, %i] : memref<8x32xf32>, vector<4xf32>
    vector.store %0, %m[%i, %i] : memref<8x32xf32>, vector<4xf32>
    %mask = vector.create_mask %i : vector<4xi1>
    %fixed = vector.constant_mask [2] : vector<4xi1>
    %1 = vector.transfer_read %m[%i, %i], %x : memref<8x32xf32>, vector<4xf32>
    %2 = vector.transfer_read %m[%i, %i], %x, %mask {in_bounds = [true], permutation_map = affine_map<(i, j) -> (i)>} : memref<8x32xf32>, vector<4xf32>
    vector.transfer_write %q, %m[%i, %i] {in_bounds = [true, false]} : vector<4x4xf32>, memref<8x32xf32>
    %3 = vector.transfer_write %1, %t[%i, %i], %fixed : vector<4xf32>, tensor<8x32xf32>
    %4 = vector.maskedload %m[%i, %i], %mask, %0 : memref<8x32xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
    vector.maskedstore %m[%i, %i], %mask, %4 : memref<8x32xf32>, vector<4xi1>, vector<4xf32>
    %5 = vector.broadcast %x : f32 to vector<4xf32>
    %6 = vector.extract %q[1, %i] : f32 from vector<4x4xf32>
    %7 = vector.insert %5, %q[2] : vector<4xf32> into vector<4x4xf32>
    %8 = vector.fma %0, %1, %2 : vector<4xf32>
    %9 = vector.reduction <add>, %8, %x : vector<4xf32> into f32
    %10 = vector.multi_reduction <maxnumf>, %q, %0 [1] : vector<4x4xf32> to vector<4xf32>
    %11 = vector.shape_cast %q : vector<4x4xf32> to vector<16xf32>
    %12 = vector.transpose %q, [1, 0] : vector<4x4xf32> to vector<4x4xf32>
    %13 = vector.shuffle %0, %1 [0, 7] : vector<4xf32>, vector<4xf32>
    %14 = vector.extract_strided_slice %11 {offsets = [2], sizes = [4], strides = [1]} : vector<16xf32> to vector<4xf32>
    %15 = vector.insert_strided_slice %14, %11 {offsets = [2], strides = [1]} : vector<4xf32> into vector<16xf32>
    %16 = vector.contract {indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>], iterator_types = ["parallel", "parallel", "reduction"], kind = #vector.kind<add>} %q, %12, %7 : vector<4x4xf32>, vector<4x4xf32> into vector<4x4xf32>
    %17 = vector.outerproduct %0, %1, %q : vector<4xf32>, vector<4xf32>
    %18 = vector.from_elements %x, %x : vector<2xf32>
    %19 = vector.step : vector<4xindex>
    %20 = vector.gather %m[%i, %i] [%19], %mask, %0 : memref<8x32xf32>, vector<4xindex>, vector<4xi1>, vector<4xf32> into vector<4xf32>
    vector.print %x : f32
    vector.print str "done\n"
    return
  }
  gpu.module @kernels {
    gpu.func @stage(%g: memref<8x32xf32>, %n: index) workgroup(%tile: !tile) private(%own: memref<4xf32, 5>) kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
      %x = gpu.thread_id x upper_bound 32
      %y = gpu.block_dim y
      %lane = gpu.lane_id
      %warp = gpu.subgroup_id : index
      %0 = nvgpu.device_async_copy %g[%x, %y], %tile[%x, %y], 4, %n {bypassL1} : memref<8x32xf32> to !tile
      %1 = nvgpu.device_async_create_group %0
      %2 = nvgpu.device_async_create_group
      nvgpu.device_async_wait %1 {numGroups = 1 : i32}
      gpu.barrier
      %a = nvgpu.ldmatrix %tile[%x, %y] {numTiles = 4 : i32, transpose = false} : !tile -> vector<4x1xf32>
      %b = nvgpu.ldmatrix %tile[%x, %y] {numTiles = 2 : i32, transpose = false} : !tile -> vector<2x1xf32>
      %c = arith.constant dense<0.0> : vector<2x2xf32>
      %d = nvgpu.mma.sync(%a, %b, %c) {mmaShape = [16, 8, 8], tf32Enabled} : (vector<4x1xf32>, vector<2x1xf32>, vector<2x2xf32>) -> vector<2x2xf32>
      %k = arith.constant 1 : i32
      %got, %valid = gpu.shuffle xor %k, %k, %k : i32
      %all = gpu.all_reduce add %k uniform {} : (i32) -> i32
      %some = gpu.subgroup_reduce maxsi %k cluster(size = 4) : (i32) -> i32
      %dynamic = gpu.dynamic_shared_memory : memref<?xi8, #gpu.address_space<workgroup>>
      %w = gpu.subgroup_mma_load_matrix %g[%x, %y] {leadDimension = 32 : index} : memref<8x32xf32> -> !gpu.mma_matrix<16x16xf32, "COp">
      gpu.subgroup_mma_store_matrix %w, %g[%x, %y] {leadDimension = 32 : index} : !gpu.mma_matrix<16x16xf32, "COp">, memref<8x32xf32>
      %bar = nvgpu.mbarrier.create -> !nvgpu.mbarrier.group<memorySpace = #gpu.address_space<workgroup>>
      nvgpu.mbarrier.init %bar[%x], %n, predicate = %valid : !nvgpu.mbarrier.group<memorySpace = #gpu.address_space<workgroup>>
      gpu.printf "lane %d\n", %got : i32
      gpu.return
    }
  }
  func.func @rarer(%n: index, %x: f32, %m: memref<8xf32>, %mask: vector<4xi1>, %f: (f32) -> f32, %t: tensor<8x8xf32>, %p: tensor<2x4x4x2xf32>) {
    %0 = index.constant 3
    %1 = index.mul %n, %0
    %2 = index.casts %1 : index to i32
    %3 = nvvm.read.ptx.sreg.tid.x : i32
    nvvm.barrier0
    %4 = call_indirect %f(%x) : (f32) -> f32
    %5 = quant.qcast %x : f32 to !quant.uniform<i8:f32, 2.0>
    %6 = memref.realloc %m(%n) : memref<8xf32> to memref<?xf32>
    memref.alloca_scope {
      %a = memref.alloca() : memref<f32>
    }
    %7 = scf.index_switch %n -> f32
    case 2 {
      scf.yield %x : f32
    }
    default {
      scf.yield %4 : f32
    }
    %8 = vector.mask %mask { vector.transfer_read %m[%n], %x : memref<8xf32>, vector<4xf32> } : vector<4xi1> -> vector<4xf32>
    vector.mask %mask { vector.transfer_write %8, %m[%n] : vector<4xf32>, memref<8xf32> } : vector<4xi1>
    %9:4 = vector.to_elements %8 : vector<4xf32>
    %10 = affine.parallel (%i, %j) = (0, 1) to (8, symbol(%n) * 2) step (2, 1) reduce ("addf") -> f32 {
      affine.yield %x : f32
    }
    %11 = linalg.pack %t padding_value(%x : f32) inner_dims_pos = [0, 1] inner_tiles = [4, 2] into %p : tensor<8x8xf32> -> tensor<2x4x4x2xf32>
    %12 = linalg.unpack %11 outer_dims_perm = [0, 1] inner_dims_pos = [0, 1] inner_tiles = [4, 2] into %t : tensor<2x4x4x2xf32> -> tensor<8x8xf32>
    %13 = linalg.elementwise kind=#linalg.elementwise_kind<exp> ins(%t : tensor<8x8xf32>) outs(%12 : tensor<8x8xf32>) -> tensor<8x8xf32>
    return
  }
  func.func @hopper(%g: memref<*xf16>, %s: memref<64x64xf16, 3>, %out: memref<64x64xf32, 3>, %bar: !barriers, %i: index, %p: i1) {
    %map = nvgpu.tma.create.descriptor %g box[%i, %i] : memref<*xf16> -> !map
    nvgpu.tma.prefetch.descriptor %map : !map
    nvgpu.mbarrier.arrive.expect_tx %bar[%i], %i : !barriers
    nvgpu.tma.async.load %map[%i, %i], %bar[%i] to %s, predicate = %p : !map, !barriers -> memref<64x64xf16, 3>
    %token = nvgpu.mbarrier.arrive %bar[%i] : !barriers -> !nvgpu.mbarrier.token
    %done = nvgpu.mbarrier.test.wait %bar[%i], %token : !barriers, !nvgpu.mbarrier.token
    nvgpu.mbarrier.try_wait.parity %bar[%i], %p, %i : !barriers
    %a = nvgpu.warpgroup.generate.descriptor %s, %map : memref<64x64xf16, 3>, !map -> !matrix
    %zero = nvgpu.warpgroup.mma.init.accumulator -> !sums
    %sums = nvgpu.warpgroup.mma %a, %a, %zero {transposeB} : !matrix, !matrix, !sums -> !sums
    nvgpu.warpgroup.mma.store %sums, %out : !sums to memref<64x64xf32, 3>
    nvgpu.tma.async.store %s to %map[%i, %i] : memref<64x64xf16, 3> -> !map
    return
  }
  func.func @host(%n: index, %bytes: i32, %h: memref<8x32xf32>) {
    %t = gpu.wait async
    %g, %u = gpu.alloc async [%t] () : memref<8x32xf32>
    gpu.memcpy %g, %h : memref<8x32xf32>, memref<8x32xf32>
    gpu.launch_func @kernels::@stage blocks in (%n, %n, %n) threads in (%n, %n, %n) dynamic_shared_memory_size %bytes args(%g : memref<8x32xf32>, %n : index)
    gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n) threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n)
        dynamic_shared_memory_size %bytes workgroup(%tile: !tile) {
      %v = memref.load %tile[%tx, %sy] : !tile
      gpu.terminator
    }
    gpu.wait [%u]
    gpu.dealloc %g : memref<8x32xf32>
    return
  }
}
