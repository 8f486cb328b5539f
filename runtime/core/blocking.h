// How to cut an rhs into slabs that stay in L2 while the whole lhs streams past.
#pragma once

#include "runtime/core/kernel.h"

namespace ukrt {

struct Blocking {
  Index width;    // tiles
  Index stretch;  // steps
};

namespace {

// Sums leave the registers once for each stretch of K, so stretches are long: one rhs tile's
// stretch is this share of L2, and half of L2 then holds several blocks' worth of rhs.
constexpr Index kStretchesPerL2 = 32;

// The size of the fewest equal parts, of whole granules, that are no larger than `limit`.
constexpr Index even_part(Index total, Index limit, Index granule) {
  if (total <= limit) return total;
  const Index granules = ceil_div(total, granule);
  return least(total, ceil_div(granules, ceil_div(granules, most(limit / granule, 1))) * granule);
}

constexpr Blocking block_for_l2(const Kernel& kernel, Index tiles, Index steps, Index l2_bytes,
                                Index stretch_bytes) {
  const Index stretch = even_part(steps, stretch_bytes / kernel.rhs_tile_bytes, 32);
  return {even_part(tiles, l2_bytes / 2 / kernel.rhs_tile_bytes / stretch, kernel.block_tiles),
          stretch};
}

}  // namespace
}  // namespace ukrt
