// Shares a grid of output tiles among threads.
#pragma once

#include "runtime/base.h"

namespace ukrt {

struct Grid {
  Index down, across;
  float cost;  // of the largest rectangle, in outputs
};

struct Range {
  Index first, count;
};

namespace {

// The `part`-th of `parts` ranges that differ in length by at most one.
constexpr Range share_of(Index total, Index part, Index parts) {
  const Index each = total / parts;
  const Index longer = total % parts;
  return {part * each + least(part, longer), each + (part < longer ? 1 : 0)};
}

// The grid of at most `parts` rectangles whose largest is quickest. A rectangle costs its outputs,
// and some outputs' worth more for each row and column of input that it must fetch.
constexpr Grid grid_for(Index m, Index n, Index m0, Index n0, Index parts, float row_cost,
                        float column_cost) {
  Grid best = {1, 1, __builtin_inff()};
  for (Index down = 1; down <= least(parts, m); ++down) {
    const Index across = most(least(parts / down, n), 1);
    const auto rows = static_cast<float>(ceil_div(m, down)) * static_cast<float>(m0);
    const auto cols = static_cast<float>(ceil_div(n, across)) * static_cast<float>(n0);
    const float cost = rows * cols + rows * row_cost + cols * column_cost;
    if (cost < best.cost) best = {down, across, cost};
  }
  return best;
}

}  // namespace
}  // namespace ukrt
