// Makes the operands of the block-scaled types: quantises an lhs, or repacks GGUF's blocks.
#include "runtime/api/ops.h"
#include "runtime/check/tiling.h"
#include "runtime/move/copy.h"
#include "runtime/simd/rowwise.h"

namespace ukrt {
namespace {

constexpr Index kDepth = IREE_UK_BLOCK_DEPTH;

void quantise(const Tiling& t, Element value, const Movers& movers, const Rowwise& rowwise) {
  const int bits = bits_of(value);
  const Index bytes = bits / 8;
  const Index m0 = t.tiled.size[2];
  const Index cols = t.plain.size[1];
  const Index to_step = byte_stride(t.tiled, 1, 8);
  const Index from_step = byte_stride(t.plain, 1, bits);
  const Index in_place = from_step == bytes ? cols / kDepth : 0;
  for (Index row = 0; row < t.plain.size[0]; ++row) {
    const Byte* const from = origin_of(t.plain, bits) + row * byte_stride(t.plain, 0, bits);
    Byte* const to =
        origin_of(t.tiled, 8) + (row / m0 * t.tiled.stride[0] + row % m0 * t.tiled.stride[2]);
    rowwise.quantise(value, from, to, to_step, in_place);
    for (Index block = in_place; block * kDepth < cols; ++block) {
      Byte values[kDepth * 4];
      movers.fill({nullptr, values, 0, sizeof(values), kOnce, kOnce}, 0);
      movers.compact[bytes / 2]({from + block * kDepth * from_step,
                                 values,
                                 0,
                                 0,
                                 {least(kDepth, cols - block * kDepth), from_step, bytes},
                                 kOnce});
      rowwise.quantise(value, values, to + block * to_step, 0, 1);
    }
  }
}

// A GGUF block is an f16 scale and then its bytes of weights.
void repack(const Tiling& t, const Movers& movers) {
  const Index n0 = t.tiled.size[2];
  const Index block_bytes = t.tiled.size[3];
  const Index planes = (block_bytes - 2) / 4;
  const Index row = byte_stride(t.plain, 0, 8);
  const Index byte = t.plain.stride[1];
  const Index steps = t.plain.size[1] / block_bytes;
  const Loop along = {steps, steps > 1 ? block_bytes * byte : 0, byte_stride(t.tiled, 1, 8)};
  for (Index first = 0; first < t.plain.size[0]; first += n0) {
    const Index cols = least(n0, t.plain.size[0] - first);
    const Byte* const from = origin_of(t.plain, 8) + first * row;
    Byte* const to = origin_of(t.tiled, 8) + first / n0 * t.tiled.stride[0];
    copy_box(movers, {from + 2 * byte,
                      to,
                      1,
                      {along, {planes, 4 * byte, 4 * n0}, {cols, row, 4}, {4, byte, 1}}});
    copy_box(movers, {from, to + 4 * planes * n0, 1, {along, kOnce, {cols, row, 2}, {2, byte, 1}}});
  }
}

// Zeroes the tiles from `first` on along dimension d. A scale of zero makes a block all zeros.
void clear_tiles(const Movers& movers, View<4> tiled, int d, Index first) {
  if (first == tiled.size[d]) return;
  tiled.offset += first * tiled.stride[d];
  tiled.size[d] -= first;
  fill_view(movers, tiled, 1, 1, 0);
}

}  // namespace

Status pack_blocks(const iree_uk_pack_params_t& params, CpuBits cpu) {
  const uint32_t code = params.flags & IREE_UK_FLAG_PACK_TYPE_MASK;
  if (code < IREE_UK_FLAG_PACK_TYPE_F32Q8 || code > IREE_UK_FLAG_PACK_TYPE_GGUF_Q8_0) {
    return IREE_UK_STATUS_UNKNOWN_TYPE;
  }
  if ((params.flags & ~kFillFlags) != 0) return IREE_UK_STATUS_UNKNOWN_FLAGS;
  Tiling t = tiling_of(params);
  if (const Status status = check_tiling_sizes(t)) return status;

  const bool is_lhs = code <= IREE_UK_FLAG_PACK_TYPE_BF16Q8;
  const Element value = code == IREE_UK_FLAG_PACK_TYPE_F32Q8 ? Element::kF32 : Element::kBf16;
  Element made = kLhsBlock;
  while (!is_lhs && format_of(made).pack_type != code)
    made = static_cast<Element>(static_cast<int>(made) + 1);
  const Index block_bytes = format_of(made).block_bytes;
  const Index cols_per_block = is_lhs ? kDepth : block_bytes;
  const Index lines = t.tiled.size[2];
  const bool whole_blocks = t.plain.size[1] % block_bytes == 0 && (lines == 8 || lines == 16);
  if (t.tiled.size[3] != block_bytes || !(is_lhs || whole_blocks))
    return IREE_UK_STATUS_BAD_BLOCK_LAYOUT;
  if (!covers(t.tiled.size[0], lines, t.plain.size[0]) ||
      !covers(t.tiled.size[1], cols_per_block, t.plain.size[1])) {
    return IREE_UK_STATUS_TILES_DO_NOT_COVER;
  }
  const int plain_bits = is_lhs ? bits_of(value) : 8;
  if (const Status status = check_sides(t, plain_bits, 8, params.flags, true)) return status;
  if (!is_lhs && !is_empty(t.plain) && !has_rows_of_blocks(t.plain, params.flags))
    return IREE_UK_STATUS_BAD_BLOCK_LAYOUT;
  if (is_empty(t.tiled)) return kOk;
  if (t.tiled.stride[3] != 1 || !(is_lhs || t.tiled.stride[2] == block_bytes))
    return IREE_UK_STATUS_BAD_BLOCK_LAYOUT;

  const Movers& movers = movers_for(cpu);
  clear_tiles(movers, t.tiled, 0, t.plain.size[0] / lines);
  clear_tiles(movers, t.tiled, 1, ceil_div(t.plain.size[1], cols_per_block));
  if (is_empty(t.plain)) return kOk;
  if (is_lhs)
    quantise(t, value, movers, rowwise_for(cpu));
  else
    repack(t, movers);
  return kOk;
}

}  // namespace ukrt
