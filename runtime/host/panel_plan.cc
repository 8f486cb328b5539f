// The order in which a panel kernel reads b, and how much of it at a time.
#include "runtime/host/plan.h"
#include "runtime/host/weights.h"

namespace ukrt {
namespace {

// Far enough to hide L3's latency behind a band's multiply-adds.
constexpr Index kStepsAhead = 16;
// A b of more L2 caches than this is taken to come from memory.
constexpr Index kCachesInL3 = 16;
// From here on the multiply-adds hide even slow reads, and repay a pack of f32.
constexpr Index kManyRows = 128;

// The size of b, in L2 caches.
float caches_of(const ukrt_matmul_params_t& p, const Kernel& kernel, Index l2_bytes) {
  return static_cast<float>(p.n) * static_cast<float>(p.k) *
         static_cast<float>(kernel.rhs_nibbles) / static_cast<float>(2 * l2_bytes);
}

// Deep slabs visit the output least. Narrow ones let the prefetchers reach the next while there are
// few rows, and wide ones read a less often when there are many.
Blocking deep_slabs(const Kernel& kernel, Index m, Index tiles, Index steps, Index l2_bytes) {
  const Index slab_bytes = least(l2_bytes / 2, least(m, 1024) * 2048);
  return block_for_l2(kernel, tiles, steps, 2 * slab_bytes, l2_bytes / 4);
}

// Where there are several bands, one band of a and a block's columns fit L1, and the slab fits L2.
Blocking plan_dots(const ukrt_matmul_params_t& p, Plan& plan, Index tiles, Index steps,
                   Index l2_bytes) {
  const Kernel& kernel = plan.panels->sizes;
  // The next few columns are prefetched, if they are not in L2.
  const Index block_columns = dot_width(p.m, plan.panels->lanes);
  plan.ahead = 0;
  if (p.n > block_columns && caches_of(p, kernel, l2_bytes) > 0.5F) {
    if (p.weights != nullptr) plan.ahead = block_columns * p.weights->panel_bytes;
    if (plan.rhs_in_place)
      plan.ahead = block_columns * p.b.column_stride * (kernel.rhs_nibbles / 2);
  }
  steps = round_up(steps, 32);  // packed columns are whole cache lines
  if (p.m <= kBandRows && plan.lhs_in_place && (plan.rhs_in_place || p.weights != nullptr))
    return {tiles, even_part(steps, kL1Bytes / 4 / p.m, 32)};
  const Index stretch = kL1Bytes / 4 / (p.m > 8 * kBandRows ? 16 : 10);
  return block_for_l2(kernel, tiles, steps, l2_bytes / 4, stretch * kernel.rhs_tile_bytes);
}

// Going down a panel is quickest, unless the rows fall on the same cache sets or each one is a trip
// to memory. Then slabs are shallow and wide, so that each row gives a long run.
Blocking plan_rows(const ukrt_matmul_params_t& p, Plan& plan, Index tiles, Index steps,
                   Index l2_bytes) {
  const Kernel& kernel = plan.panels->sizes;
  const Index row_bytes = p.b.row_stride * (kernel.rhs_nibbles / 2);
  const float caches = caches_of(p, kernel, l2_bytes);
  const bool one_band = p.m <= kBandRows;
  // A few bands in place can bear more of it than one that only reads, or many that read again.
  const Index period = p.m > 2 && p.m <= 4 * kBandRows ? 4096 : 1024 * least(p.m, 2);
  const bool conflicts = (row_bytes & (period - 1)) == 0;
  // A few bands with nothing to interleave give the prefetches time even from memory.
  const bool far = caches > kCachesInL3 && (one_band || kernel.k0 > 1 || p.m > 4 * kBandRows);
  plan.packs_on_use =
      !one_band && (conflicts || far || p.m > (kernel.k0 > 1 ? kRowsToPackFor : kManyRows));
  if (p.m <= (far ? kManyRows : 8 * kBandRows) && (conflicts || far)) {
    plan.ahead = kernel.rhs_tile_bytes + kCacheLine;  // the next panel, however rows are aligned
    if (one_band) return {tiles, least(steps, p.m <= 2 ? kUnrolledSteps : 32)};
    return block_for_l2(kernel, tiles, steps, l2_bytes / 2, 64 * kernel.rhs_tile_bytes);
  }
  plan.ahead = caches > (p.m <= 2 ? 1 : 0.25F) && steps > kStepsAhead
                   ? kStepsAhead * kernel.k0 * row_bytes
                   : 0;
  if (!one_band) return deep_slabs(kernel, p.m, tiles, steps, l2_bytes);
  // Short rows are all one run, if a few at a time are taken whole.
  return {tiles, tiles > 1 && tiles <= 3 ? least(steps, 64) : steps};
}

}  // namespace

Blocking plan_panels(const ukrt_matmul_params_t& p, Plan& plan, Index tiles, Index steps,
                     Index l2_bytes) {
  const Kernel& kernel = plan.panels->sizes;
  plan.rhs_in_place = plan.packs_on_use = plan.prefetches = plan.pads_rows = false;
  plan.order =
      p.weights != nullptr ? p.weights->order : order_for(*plan.panels, p, plan.rhs_in_place);
  plan.lhs_in_place = p.a.column_stride == 1 && !widens_a(*plan.panels, plan.order);
  plan.ahead = caches_of(p, kernel, l2_bytes) > 1 ? kStepsAhead * kernel.rhs_tile_bytes : 0;
  if (plan.order == Order::kColumns) return plan_dots(p, plan, tiles, steps, l2_bytes);
  if (plan.order == Order::kRows) return plan_rows(p, plan, tiles, steps, l2_bytes);
  if (p.m > kBandRows) return deep_slabs(kernel, p.m, tiles, steps, l2_bytes);
  if (p.weights != nullptr) return {tiles, steps};
  return block_for_l2(kernel, tiles, steps, 2 * kL1Bytes, kL1Bytes);  // packed into L1
}

}  // namespace ukrt
