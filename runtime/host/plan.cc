#include "runtime/host/plan.h"

#include "runtime/host/cpu.h"
#include "runtime/host/weights.h"

namespace ukrt {
namespace {

// Rows of b to read side by side: few enough for the prefetcher, and to share L1's ways.
constexpr Index kStreams = 16;
// Up to this many rows, packing b takes longer than it saves.
constexpr Index kSomeRows = 48;
// Sizes, in L2 caches, of the buffers that are read from further out.
constexpr Index kLhsCaches = 2;
constexpr Index kSumsCaches = 1;
// Panels do not prefetch a, so they take few enough of its rows at a time to stay in L3.
constexpr Index kMostBands = 192;

Choice choose_kernel(const ukrt_matmul_params_t& p, CpuBits cpu) {
  const Type type = type_of(p.flags);
  const Index rows = least(p.m, kTileRows);
  if (p.weights == nullptr) return find_best(type, rows, p.n, p.k, cpu);
  if (p.weights->for_panels) return {};
  const Choice one_row = find_exact(type, 1, p.weights->n0, p.weights->k0, cpu);
  return one_row.kernel != nullptr ? tallest_like(one_row, 2 * rows - 1, cpu) : one_row;
}

// Packing b pays once it is used by many rows, or lies so that its rows fall on the same cache
// sets.
bool can_leave_rhs(const ukrt_matmul_params_t& p, const Kernel& kernel, Index l2_bytes) {
  if (p.weights != nullptr || kernel.k0 != 1 || p.b.column_stride != 1) return false;
  const int64_t bytes = int64_t{p.k} * p.n / 2 * kernel.rhs_nibbles;
  if (p.m <= kSomeRows || bytes <= kL1Bytes) return true;
  return p.m <= 256 && bytes <= 4 * l2_bytes && p.b.row_stride % (4096 / kernel.rhs_nibbles) != 0;
}

// In tiles and steps.
Blocking blocking_for(const ukrt_matmul_params_t& p, const Plan& plan, Index tiles, Index steps,
                      Index l2_bytes) {
  const Kernel& kernel = *plan.choice.kernel;
  const Index step_bytes = kernel.rhs_tile_bytes;
  const bool plain_rows =
      p.weights == nullptr && magnitude(p.b.column_stride) < magnitude(p.b.row_stride);
  if (p.m <= kFewRows && p.weights != nullptr) return {tiles, steps};
  if (p.m <= kFewRows) {
    // Follows b's own order through memory, in pieces that stay in L1 once packed.
    const Index piece = kL1Bytes / step_bytes;
    if (steps <= piece / tiles) return {tiles, steps};
    if (plan.rhs_in_place) {
      // Narrow elements do less work for each visit to the sums. A second pass must find them in
      // L2.
      const Index stretch = kernel.rhs_nibbles < 8 ? 2 * kStreams : kStreams / (p.m == 1 ? 2 : 1);
      return {p.m > kernel.m0 ? l2_bytes / 4 / stretch / step_bytes : tiles, stretch};
    }
    const Index stretch = plain_rows ? kStreams : least(steps, piece);
    return {piece / stretch, stretch};
  }
  if (plan.rhs_in_place && plain_rows && p.m <= kSomeRows &&
      steps > l2_bytes / 2 / step_bytes / tiles) {
    return block_for_l2(kernel, tiles, steps, l2_bytes / 2,
                        (p.m <= 32 ? 2 : 4) * kStreams * step_bytes);
  }
  // Quantised rows serve every slab, so they are made in as few stretches as can be. Slabs of a
  // row-major b are shallow and wide, so that each of its rows gives a long run.
  Index stretches = plain_rows ? 4 * kStretchesPerL2 : kStretchesPerL2;
  if (plain_rows && kernel.k0 == 1 && !plan.rhs_in_place) stretches /= 2;
  if (is_block_scaled(kernel.type)) stretches = kStretchesPerL2 / 2;
  return block_for_l2(kernel, tiles, steps, l2_bytes, l2_bytes / stretches);
}

// The twin of plan_panels: decides which operands the tiles use in place.
Blocking plan_tiles(const ukrt_matmul_params_t& p, Plan& plan, Index tiles, Index steps,
                    Index l2_bytes) {
  const Kernel& kernel = *plan.choice.kernel;
  plan.prefetches =
      p.m > kFewRows && (int64_t{p.m} + p.n) * steps > l2_bytes / kernel.lhs_row_bytes;
  // One pass over the weights beats one for each power of two in m.
  plan.pads_rows = p.m < kernel.m0;
  const bool wants_dense_lhs = kernel.gathers_rows && tiles > 4;
  plan.lhs_in_place = p.a.column_stride == 1 && !is_block_scaled(kernel.type) && !wants_dense_lhs &&
                      !plan.pads_rows;
  plan.rhs_in_place = can_leave_rhs(p, kernel, l2_bytes);
  plan.packs_on_use = false;
  return blocking_for(p, plan, tiles, steps, l2_bytes);
}

}  // namespace

Index workspace_per_thread() { return (kLhsCaches + kSumsCaches + 1) * machine().caches.l2; }

bool make_plan(const ukrt_matmul_params_t& p, Plan& plan) {
  plan.panels = panels_for(p, plan.cpu);
  const bool whole_tiles = plan.panels == nullptr;
  plan.choice = whole_tiles ? choose_kernel(p, plan.cpu) : Choice{nullptr, &plan.panels->sizes};
  if (plan.choice.kernel == nullptr) return false;
  const Kernel& kernel = *plan.choice.kernel;
  const TypeTraits& traits = traits_of(type_of(p.flags));
  const Index l2_bytes = machine().caches.l2;
  const Index tiles = ceil_div(p.n, kernel.n0);
  const Index steps = most(ceil_div(p.k, kernel.k0), 1);

  Blocking blocking = (whole_tiles ? plan_tiles : plan_panels)(p, plan, tiles, steps, l2_bytes);
  const Index row_bytes = kernel.lhs_row_bytes;
  const Index lhs_capacity = kLhsCaches * l2_bytes / (kernel.m0 * row_bytes);
  if (!plan.lhs_in_place) blocking.stretch = least(blocking.stretch, lhs_capacity);
  const bool ragged_depth = whole_tiles && p.k % kernel.k0 != 0;
  const bool one_stretch = blocking.stretch >= steps && !(plan.lhs_in_place && ragged_depth);
  const bool narrow_is_final = one_stretch && !plan.has_epilogue;
  plan.out_in_place =
      p.out.column_stride == 1 && !plan.pads_rows && (traits.out_bits == 32 || narrow_is_final);

  Index down = ceil_div(p.m, kernel.m0);
  if (!whole_tiles) down = even_part(down, kMostBands, 1);
  if (!plan.lhs_in_place || ragged_depth) {
    down = least(down, lhs_capacity / (plan.lhs_in_place ? 1 : blocking.stretch));
  }
  const bool ragged_width = whole_tiles && p.n % kernel.n0 != 0;
  Index sums_width = ragged_width ? least(blocking.width, kernel.block_tiles) : 0;
  const Index sums_capacity = kSumsCaches * l2_bytes / (Index{4} * kernel.m0 * kernel.n0);
  if (!plan.out_in_place || plan.has_epilogue)
    sums_width = blocking.width = least(blocking.width, sums_capacity);
  if (sums_width > 0) down = least(down, sums_capacity / sums_width);
  if (plan.out_in_place) sums_width = ragged_width ? least(sums_width, kernel.block_tiles) : 0;

  plan.rows = down * kernel.m0;
  plan.columns = blocking.width * kernel.n0;
  plan.depth = blocking.stretch * kernel.k0;
  const Index lhs_steps = plan.lhs_in_place ? Index{ragged_depth} : blocking.stretch;
  // In tile steps. In place, only a ragged last block of columns is packed.
  Index rhs_steps = p.weights != nullptr ? 0 : blocking.width * blocking.stretch;
  if (plan.rhs_in_place && !plan.packs_on_use)
    rhs_steps = ragged_width ? least(blocking.width, kernel.block_tiles) * blocking.stretch : 0;
  const Index offset_bytes = whole_tiles ? 0 : sizeof(int32_t);
  plan.lhs_bytes = round_up(plan.rows * (lhs_steps * row_bytes + offset_bytes), kCacheLine);
  plan.rhs_bytes = round_up(rhs_steps * kernel.rhs_tile_bytes, kCacheLine);
  plan.sums_bytes = round_up(plan.rows * sums_width * kernel.n0 * 4, kCacheLine);
  return true;
}

}  // namespace ukrt
