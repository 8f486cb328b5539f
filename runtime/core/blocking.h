// How to cut an rhs into slabs that stay in L2 while the whole lhs streams past.
#pragma once

#include "runtime/core/kernel.h"

namespace ukrt {

struct Blocking {
  Index width;    // tiles
  Index stretch;  // steps
};

namespace {

// One rhs tile's stretch of K fills one way of a 16-way L2. Shorter ones would all fall on the same
// sets when K is a power of two, and would move the sums through memory more often.
constexpr Index kStretchesPerL2 = 16;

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
