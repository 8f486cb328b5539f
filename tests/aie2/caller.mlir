// Calls the entry points as IREE does. Each buffer is a base and an offset, and for the names without
// a size four strides.

!lhs = memref<1x1x8x16x4x8xbf16>
!rhs = memref<1x1x16x8x8x4xbf16>
!whole = memref<1x1x32x32x4x4xbf16>
!window = memref<1x1x16x16x4x4xbf16, strided<[16384, 16384, 512, 16, 4, 1], offset: ?>>

!deep_lhs = memref<1x1x256x16x4x8xbf16>
!deep_rhs = memref<1x1x16x256x8x4xbf16>
!lhs_block = memref<1x1x8x16x4x8xbf16, strided<[131072, 131072, 512, 32, 8, 1], offset: ?>>
!rhs_block = memref<1x1x16x8x8x4xbf16, strided<[131072, 131072, 8192, 32, 4, 1], offset: ?>>
!sums = memref<1x1x16x16x4x4xf32>

func.func private @zero_bf16(memref<bf16>, index, index, index, index, index)
func.func private @matmul_bf16_bf16(memref<bf16>, index, index, index, index, index,
                                    memref<bf16>, index, index, index, index, index,
                                    memref<bf16>, index, index, index, index, index)
func.func private @matmul_bf16_f32(memref<bf16>, index, index, index, index, index,
                                   memref<bf16>, index, index, index, index, index,
                                   memref<f32>, index, index, index, index, index)

// The metadata's results are the base, the offset, six sizes and six strides.
func.func @multiply_into_window(%lhs: !lhs, %rhs: !rhs, %whole: !whole, %column: index, %row: index) {
  %window = memref.subview %whole[0, 0, %column, %row, 0, 0] [1, 1, 16, 16, 4, 4] [1, 1, 1, 1, 1, 1]
      : !whole to !window
  %a:14 = memref.extract_strided_metadata %lhs : !lhs -> memref<bf16>,
      index, index, index, index, index, index, index, index, index, index, index, index, index
  %b:14 = memref.extract_strided_metadata %rhs : !rhs -> memref<bf16>,
      index, index, index, index, index, index, index, index, index, index, index, index, index
  %c:14 = memref.extract_strided_metadata %window : !window -> memref<bf16>,
      index, index, index, index, index, index, index, index, index, index, index, index, index
  func.call @zero_bf16(%c#0, %c#1, %c#8, %c#9, %c#10, %c#11)
    : (memref<bf16>, index, index, index, index, index) -> ()
  func.call @matmul_bf16_bf16(
      %a#0, %a#1, %a#8, %a#9, %a#10, %a#11,
      %b#0, %b#1, %b#8, %b#9, %b#10, %b#11,
      %c#0, %c#1, %c#8, %c#9, %c#10, %c#11)
    : (memref<bf16>, index, index, index, index, index,
       memref<bf16>, index, index, index, index, index,
       memref<bf16>, index, index, index, index, index) -> ()
  return
}

func.func @accumulate_in_blocks(%lhs: !deep_lhs, %rhs: !deep_rhs, %sums: !sums) {
  %first = arith.constant 0 : index
  %tiles = arith.constant 256 : index
  %block = arith.constant 8 : index
  scf.for %k = %first to %tiles step %block {
    %lhs_block = memref.subview %lhs[0, 0, %k, 0, 0, 0] [1, 1, 8, 16, 4, 8] [1, 1, 1, 1, 1, 1]
        : !deep_lhs to !lhs_block
    %rhs_block = memref.subview %rhs[0, 0, 0, %k, 0, 0] [1, 1, 16, 8, 8, 4] [1, 1, 1, 1, 1, 1]
        : !deep_rhs to !rhs_block
    %a:14 = memref.extract_strided_metadata %lhs_block : !lhs_block -> memref<bf16>,
        index, index, index, index, index, index, index, index, index, index, index, index, index
    %b:14 = memref.extract_strided_metadata %rhs_block : !rhs_block -> memref<bf16>,
        index, index, index, index, index, index, index, index, index, index, index, index, index
    %c:14 = memref.extract_strided_metadata %sums : !sums -> memref<f32>,
        index, index, index, index, index, index, index, index, index, index, index, index, index
    func.call @matmul_bf16_f32(
        %a#0, %a#1, %a#8, %a#9, %a#10, %a#11,
        %b#0, %b#1, %b#8, %b#9, %b#10, %b#11,
        %c#0, %c#1, %c#8, %c#9, %c#10, %c#11)
      : (memref<bf16>, index, index, index, index, index,
         memref<bf16>, index, index, index, index, index,
         memref<f32>, index, index, index, index, index) -> ()
  }
  return
}

func.func private @zero_fill_f32_64x64(memref<f32>, index)
func.func private @matmul_bf16_bf16_f32_64x64x64_4x8x4(memref<bf16>, index, memref<bf16>, index,
                                                       memref<f32>, index)

func.func @sized_rank_4(%lhs: memref<8x16x4x8xbf16>, %rhs: memref<16x8x8x4xbf16>,
                        %out: memref<16x16x4x4xf32>) {
  %a:10 = memref.extract_strided_metadata %lhs : memref<8x16x4x8xbf16> -> memref<bf16>,
      index, index, index, index, index, index, index, index, index
  %b:10 = memref.extract_strided_metadata %rhs : memref<16x8x8x4xbf16> -> memref<bf16>,
      index, index, index, index, index, index, index, index, index
  %c:10 = memref.extract_strided_metadata %out : memref<16x16x4x4xf32> -> memref<f32>,
      index, index, index, index, index, index, index, index, index
  func.call @zero_fill_f32_64x64(%c#0, %c#1) : (memref<f32>, index) -> ()
  func.call @matmul_bf16_bf16_f32_64x64x64_4x8x4(%a#0, %a#1, %b#0, %b#1, %c#0, %c#1)
    : (memref<bf16>, index, memref<bf16>, index, memref<f32>, index) -> ()
  return
}

!second_lhs = memref<1x1x8x16x4x8xbf16, strided<[4096, 4096, 512, 32, 8, 1], offset: 4096>>
!third_rhs = memref<1x1x16x8x8x4xbf16, strided<[4096, 4096, 256, 32, 4, 1], offset: 8192>>
!fourth_out = memref<1x1x16x16x4x4xf32, strided<[4096, 4096, 256, 16, 4, 1], offset: 12288>>

func.func @sized_rank_6(%lhs: !second_lhs, %rhs: !third_rhs, %out: !fourth_out) {
  %a:14 = memref.extract_strided_metadata %lhs : !second_lhs -> memref<bf16>,
      index, index, index, index, index, index, index, index, index, index, index, index, index
  %b:14 = memref.extract_strided_metadata %rhs : !third_rhs -> memref<bf16>,
      index, index, index, index, index, index, index, index, index, index, index, index, index
  %c:14 = memref.extract_strided_metadata %out : !fourth_out -> memref<f32>,
      index, index, index, index, index, index, index, index, index, index, index, index, index
  func.call @zero_fill_f32_64x64(%c#0, %c#1) : (memref<f32>, index) -> ()
  func.call @matmul_bf16_bf16_f32_64x64x64_4x8x4(%a#0, %a#1, %b#0, %b#1, %c#0, %c#1)
    : (memref<bf16>, index, memref<bf16>, index, memref<f32>, index) -> ()
  return
}
