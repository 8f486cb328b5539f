// The register blocks that the x86 tiers use, one for each M0.
//
// A core starts two multiply-adds a cycle, with a latency of 4 to 6, so a block wants 8 to 12 sums.
// Tiles of up to four rows get them by splitting K into chains.
#pragma once

#include "arch/x86_64/ops/whole_tile.h"

namespace ukrt {
namespace {

template <class Op>
constexpr bool kPairsSteps = false;
template <HasBulk Op>
constexpr bool kPairsSteps<Op> = Op::Bulk::kSteps > 1;

// Integer sums are the same in any order, so a lone tile may have more chains than a block.
template <class Op>
constexpr bool kIsExact = __is_same(typename Op::Acc, typename Op::Words);

template <class Op, int Rows, int Tiles, int Chains>
consteval Strip short_strip() {
  // Four rows, or several narrow tiles, do too much for each byte for the core to run far enough
  // ahead of memory. Ops that take two steps at once have no load to spare for it.
  constexpr bool kLooksAhead =
      (Rows == 4 || (Op::kLanes == 8 && Op::kLhsBytes < 4)) && Op::kLanes > 4 && !kPairsSteps<Op>;
  constexpr Shape kShape = {Op::kCols, Rows,  Tiles,
                            Chains,    false, kLooksAhead ? (Rows == 4 ? 3584 : 2048) : 0};
  constexpr int kTileChains = kIsExact<Op> ? 8 / Rows : Chains;
  if constexpr (Rows > 1 && Op::kLanes > 4 && !HasBulk<Op>)
    return strip<Op, kShape>(kWholeTile<Op, Rows, kTileChains>);
  else
    return strip<Op, kShape>(run_dense_tile<Op, Shape{Op::kCols, Rows, 1, kTileChains}>);
}

// 32 registers: 24 sums, 3 rhs vectors and a broadcast.
constexpr Shape kFullBlockOf16 = {.n0 = 16, .rows = 8, .tiles = 3, .fetches = true};

template <class Op>
consteval auto tiles_of_16(Type type, int k0) {
  // One row reads L2 fastest as one stream, unless a second tile shares the lhs's conversion.
  constexpr int kOneRowTiles = Op::kLhsBytes < 4 && !kPairsSteps<Op> ? 2 : 1;
  return kernel(type, 16, k0, short_strip<Op, 1, kOneRowTiles, 8>(), short_strip<Op, 2, 3, 4>(),
                short_strip<Op, 4, 3, 2>(), strip<Op, kFullBlockOf16>(kWholeTile<Op, 8>),
                strip<Op, kFullBlockOf16, 16>(kWholeTile<Op, 16>));
}

// 16 registers: 12 sums if a multiply-add needs no temporary, else 8. A block of one tile has all
// eight rows, for an rhs that is costly to load.
template <class Op, int BlockTiles, class OneRowOp = Op>
consteval auto tiles_of_8_rows(Type type, int k0) {
  constexpr Shape kFull = {
      .n0 = Op::kCols, .rows = BlockTiles == 1 ? 8 : 4, .tiles = BlockTiles, .fetches = true};
  // Several tiles share each load of a few rows. Four rows of floats keep the two chains that a
  // lone tile needs, which leaves no room for a second. A row in SSE2 is bound by its instructions.
  constexpr int kTiles = Op::kLanes == 8 ? BlockTiles : 1,
                kFourRowTiles = kIsExact<Op> ? kTiles : 1;
  return kernel(type, Op::kCols, k0,
                short_strip<OneRowOp, 1, kTiles == 1 ? 1 : 3, kTiles == 1 ? 8 : 4>(),
                short_strip<Op, 2, kTiles, kTiles == 1 ? 4 : 2>(),
                short_strip<Op, 4, kFourRowTiles, kFourRowTiles == 1 ? 2 : 1>(),
                strip<Op, kFull, 8>(kWholeTile<Op, 8>));
}

}  // namespace
}  // namespace ukrt
