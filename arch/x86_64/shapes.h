// The register blocks that the x86 tiers use, one for each M0.
//
// A core starts two multiply-adds a cycle, with a latency of 4 to 6, so a block wants 8 to 12 sums.
// Tiles of up to four rows get them by splitting K into chains.
#pragma once

#include "arch/x86_64/whole_tile.h"

namespace ukrt {
namespace {

template <class Op, int Rows, int Tiles, int Chains>
consteval auto short_tile(Type type, int k0) {
  // Four rows do too much for each byte for the core to run far enough ahead of memory. Ops that
  // take two steps at once have no load to spare for it.
  constexpr bool kLooksAhead = Rows == 4 && Op::kLanes > 4 && !requires { Op::Bulk::kSteps; };
  constexpr Shape kShape = {.n0 = Op::kCols,
                            .rows = Rows,
                            .tiles = Tiles,
                            .chains = Chains,
                            .lookahead = kLooksAhead ? 3584 : 0};
  if constexpr (Rows > 1 && Op::kLanes > 4 && !requires { typename Op::Bulk; })
    return kernel<Op, kShape>(type, Rows, k0, kWholeTile<Op, Rows, Chains>);
  else
    return kernel<Op, kShape>(type, Rows, k0,
                              run_dense_tile<Op, Shape{Op::kCols, Rows, 1, Chains}>);
}

// 32 registers: 24 sums, 3 rhs vectors and a broadcast.
template <class Op>
consteval auto tiles_of_16(Type type, int k0) {
  // One row reads L2 fastest as one stream, unless a second tile shares the lhs's conversion.
  constexpr int kOneRowTiles = Op::kLhsBytes < 4 && !requires { Op::Bulk::kSteps; } ? 2 : 1;
  constexpr Shape kFull = {.n0 = 16, .rows = 8, .tiles = 3, .fetches = true};
  return join(short_tile<Op, 1, kOneRowTiles, 8>(type, k0), short_tile<Op, 2, 3, 4>(type, k0),
              short_tile<Op, 4, 3, 2>(type, k0), kernel<Op, kFull>(type, 8, k0, kWholeTile<Op, 8>),
              kernel<Op, kFull>(type, 16, k0, kWholeTile<Op, 16>));
}

// 16 registers: 12 sums if a multiply-add needs no temporary, else 8.
template <class Op, int BlockTiles, class OneRowOp = Op>
consteval auto tiles_of_8_rows(Type type, int k0) {
  constexpr Shape kFull = {.n0 = Op::kCols, .rows = 4, .tiles = BlockTiles, .fetches = true};
  return join(short_tile<OneRowOp, 1, 1, 8>(type, k0), short_tile<Op, 2, 1, 4>(type, k0),
              short_tile<Op, 4, 1, 2>(type, k0), kernel<Op, kFull>(type, 8, k0, kWholeTile<Op, 8>));
}

}  // namespace
}  // namespace ukrt
