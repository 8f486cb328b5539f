// The loop of register blocks over a region, which is what a row of the kernel table points to.
#pragma once

#include "runtime/core/register_block.h"
#include "runtime/core/tier.h"

namespace ukrt {
namespace {

constexpr Shape resized(Shape shape, int rows, int tiles) {
  shape.rows = rows;
  shape.tiles = tiles;
  return shape;
}

// Blocks across `n` tiles. Remainders are kept even: 4 is 2 + 2, since a block of 1 is slow.
template <class Op, Shape S>
UKRT_INLINE void run_across(const Region& region, Cursor at, Byte* out, Index out_fragment, Index n,
                            const int32_t* row_offsets) {
  for (; n >= S.tiles && (S.tiles < 3 || n != S.tiles + 1); n -= S.tiles) {
    RegisterBlock<Op, S>::run(region, at, out, out_fragment, row_offsets);
    at.rhs += S.tiles * region.rhs_tile;
    out += S.tiles * region.out_across;
  }
  if constexpr (S.tiles > 1) {
    run_across<Op, resized(S, S.rows, S.tiles - 1)>(region, at, out, out_fragment, n, row_offsets);
  }
}

// One block's height of output, all the way across.
template <class Op, Shape S>
UKRT_INLINE void run_band(const Region& region, const Byte* lhs, Byte* out,
                          const int32_t* row_offsets = nullptr) {
  const Cursor at = {.lhs = lhs,
                     .lhs_fragment = S.tall ? region.lhs_tile : Op::kRows * region.lhs_row,
                     .lhs_row = region.lhs_row,
                     .lhs_step = region.lhs_step,
                     .rhs = region.rhs,
                     .rhs_tile = region.rhs_tile,
                     .rhs_step = region.rhs_step};
  const Index out_fragment = S.tall ? region.out_down : Op::kRows * region.out_row;
  run_across<Op, S>(region, at, out, out_fragment, region.n, row_offsets);
}

// One tile's height, which is one block's or a few.
template <class Op, Shape S>
UKRT_INLINE void run_bands(const Region& region, const Byte* lhs, Byte* out) {
  constexpr int kHeight = S.rows * Op::kRows;
  int32_t offsets[2 * kHeight];
  if constexpr (requires { Op::offset(Op::zero(), 0); }) {
    auto* find = &Op::template row_offsets<kHeight>;
    if constexpr (2 * kHeight == kMaxKernelRows) {
      if (region.m0 > kHeight) find = &Op::template row_offsets<2 * kHeight>;
    }
    find(lhs, region.lhs_row, region.lhs_step, region.k, offsets);
  }
  Index row = 0;
  do {
    const bool has_offsets = requires { Op::offset(Op::zero(), 0); };
    run_band<Op, S>(region, lhs + row * region.lhs_row, out + row * region.out_row,
                    has_offsets ? offsets + row : nullptr);
  } while ((row += kHeight) < region.m0);
}

template <class Op, Shape S>
void run_region(const Region& region) {
  Index m = 0;
  if constexpr (S.tall) {
    for (; m + S.rows <= region.m; m += S.rows) {
      run_band<Op, S>(region, region.lhs + m * region.lhs_tile, region.out + m * region.out_down);
    }
    for (; S.rows > 1 && m < region.m; ++m) {
      run_band<Op, resized(S, 1, S.tiles)>(region, region.lhs + m * region.lhs_tile,
                                           region.out + m * region.out_down);
    }
  } else {
    do {
      run_bands<Op, S>(region, region.lhs + m * region.lhs_tile, region.out + m * region.out_down);
    } while (++m < region.m);
  }
}

// A TileFunction whose one block is the whole tile, so that every stride is a constant.
template <class Op, Shape S>
void run_dense_tile(const Byte* lhs, const Byte* rhs, Byte* out, Index k, uint32_t flags,
                    const Kernel& kernel) {
  constexpr bool kMayBeNarrow = requires { Op::load_narrow(nullptr, 0); };
  if (k < 1) __builtin_unreachable();
  run_bands<Op, S>(dense_tile(lhs, rhs, out, k, (flags & IREE_UK_FLAG_MMT4D_ACCUMULATE) != 0,
                              kMayBeNarrow ? kernel.out_bytes : 4, Op::kLhsBytes,
                              tile_bytes<Op, S>(), S.rows * Op::kRows, S.n0),
                   lhs, out);
}

// A table row for tiles of m0 x S.n0 x k0. The block's height must divide m0.
template <class Op, Shape S>
consteval Kernels<1> kernel(Type type, int m0, int k0, TileFunction run_tile = run_tile_as_region) {
  return {
      {{.run = run_region<Op, S>,
        .run_tile = run_tile,
        .lhs_row_bytes = static_cast<uint16_t>(lhs_run(type, k0) * traits_of(type).lhs_bits / 8),
        .rhs_tile_bytes =
            static_cast<uint16_t>(S.n0 * rhs_run(type, k0) * traits_of(type).rhs_bits / 8),
        .lhs_nibbles = static_cast<uint8_t>(traits_of(type).lhs_bits / 4),
        .rhs_nibbles = static_cast<uint8_t>(traits_of(type).rhs_bits / 4),
        .out_bytes = static_cast<uint8_t>(traits_of(type).out_bits / 8),
        .type = type,
        .m0 = static_cast<uint8_t>(m0),
        .n0 = static_cast<uint8_t>(S.n0),
        .k0 = static_cast<uint8_t>(k0),
        .block_tiles = static_cast<uint8_t>(S.tiles),
        .gathers_rows = Op::kRows > 1,
        .can_pause = (S.chains == 1 && !requires { Op::kAddsLanes; }) ||
                     traits_of(type).out == Element::kS32}}};
}

}  // namespace
}  // namespace ukrt
