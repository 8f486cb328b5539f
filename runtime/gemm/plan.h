// How a product will run: its blocks, and what passes through the workspace. A plan is a pure
// function of the problem, the kernel and the caches. It never depends on the thread count, so
// neither do the result's bits.
#pragma once

#include "runtime/gemm/tuning.h"
#include "runtime/kernel/kernel.h"
#include "ukrt/matmul.h"

namespace ukrt {

// With these defaults it is an mmt4d call: every operand lies as the kernel wants it.
struct Problem {
  Index m, m0;  // rows in all, and in each of the lhs's tiles
  Index n, steps;
  bool can_split_k;
  Layout rhs_layout = Layout::kPacked;  // as it lies
  Index rhs_stride = 0;                 // bytes between its rows or columns
  Index rhs_count = 1;                  // different ones in the batch
  bool copies_lhs = false, copies_rhs = false;
  bool buffers_sums = false;  // the kernel cannot write the output itself
  bool narrow_out = false, accumulates = false, has_epilogue = false;
  bool adds_old_last = false;  // the epilogue reads the old output
  bool sums_lines = false;     // for zero points
  bool limits_chains = false;  // float sums may be reordered for accuracy
};

struct Plan {
  const Kernel* kernel;
  Index mc, nc, kc;   // the largest block: rows, tiles and steps
  Index ragged_from;  // the tiles from this one on make a last block, which holds a partial one
  Index ahead = 0;    // as in Job
  bool fetches_lhs = false;  // each strip of any size prefetches the next one's
  Index lhs_steps = 0;       // that the copy of the lhs holds; 0 if it is read in place
  bool copies_rhs = false;
  bool packs_on_use = false;  // the first strip packs the rhs as it reads it in place
  bool buffers_sums = false;
  bool keeps_sums = false;  // the buffer holds a whole block's, and not only a strip's
  bool fetches = false;     // each strip prefetches the next one's operands
  bool sums_apart = false;  // each block of K is summed in the spare strip, and then added
  // One thread's workspace. Each is a multiple of a cache line.
  Index lhs_bytes = 0, rhs_bytes = 0, repacked_bytes = 0, sums_bytes = 0, spare_bytes = 0,
        line_sums_bytes = 0;
};

Plan plan_for(const Problem& problem, const Kernel& kernel, const Caches& caches);

namespace {

// No plan asks for more.
constexpr Index most_workspace(const Caches& caches) { return caches.lhs_buffer + 4 * caches.l2; }

constexpr Index workspace_of(const Plan& plan) {
  return plan.lhs_bytes + plan.rhs_bytes + plan.repacked_bytes + plan.sums_bytes +
         plan.spare_bytes + plan.line_sums_bytes;
}

constexpr Index row_sum_bytes(const Kernel& kernel) {
  return kernel.lanes != 0 ? 4 : 4 * kernel.nr;
}

constexpr Index lanes_of(const Kernel& kernel) {
  return kernel.lanes != 0 ? kernel.lanes : kernel.nr;
}

// Whether strips should read an `a` whose rows are not contiguous where it lies. Each of their
// steps is then in another cache line.
constexpr bool suits_strips(const ukrt_matmul_params_t& p) {
  return p.n <= kColumnsToCopyFor &&
         (p.k <= kStreamSteps || int64_t{p.m} * p.k <= kMostStridedWords);
}

// The costs below are in the units of tuning.h. This one is of transposing `lines` of `words`.
UKRT_INLINE float copy_cost(const Kernel& kernel, Index lines, Index words) {
  return kCopyCallCost + kTransposeCost * static_cast<float>(align_up(lines, lanes_of(kernel))) *
                             static_cast<float>(align_up(words, 4));
}

// The same to make `lines` contiguous along K, which moves elements and not whole steps.
UKRT_INLINE float gather_cost(const Kernel& kernel, Index lines, Index steps) {
  if (kernel.kr == 1) return copy_cost(kernel, steps, lines);
  // The movers have no block for such few lines.
  const bool is_odd = lines < 2 * kFewColumns && (lines & (lines - 1)) != 0;
  return copy_cost(kernel, steps, lines) * kSubWordFactor *
         static_cast<float>(is_odd ? kernel.kr : 1);
}

struct Costs {
  float outer, dots;
};

// Of a product by each K loop. The rhs lies as `layout` says, or as kPacked if both must copy it.
UKRT_INLINE Costs costs_of(const Kernel& kernel, const ukrt_matmul_params_t& p, Layout layout) {
  const Index lanes = lanes_of(kernel), steps = steps_in(kernel, p.k);
  const auto vectors_in = [&](Index words) {
    return static_cast<float>((words + lanes - 1) >> floor_log2(static_cast<uint32_t>(lanes)));
  };
  const auto m = static_cast<float>(p.m), n = static_cast<float>(p.n),
             width = static_cast<float>(lanes);
  const float across =
      2 * p.n <= lanes && lanes > 4 && p.m >= kLowestEvenStrip ? kHalfVectorCost : vectors_in(p.n);
  // f16 is widened by the instruction that loads it.
  const bool widens = kernel.lhs_bytes != kernel.a_bytes && traits_of(kernel.type).lhs != kF16;
  const float step_cost = widens ? kWideningDotCost : 1;
  Costs costs = {across * (static_cast<float>(steps) * (m + kLoadCost * width / (m < 4 ? 1 : 4)) +
                           kStoreCost * m) +
                     kRowCost * m,
                 vectors_in(steps) * (step_cost * m * n + kLoadCost * width * (m + n)) +
                     kLaneSumCost * m * n + kRowCost * m};
  if (layout != Layout::kRows)
    costs.outer += copy_cost(kernel, p.n, steps);
  else if (kernel.kr > 1)
    costs.outer += kInterleaveCost * static_cast<float>(p.k) * vectors_in(p.n);
  if (layout != Layout::kColumns) costs.dots += gather_cost(kernel, p.n, steps);
  if (p.a.column_stride == 1) return costs;
  const float copy = gather_cost(kernel, p.m, steps);
  return {costs.outer + (kernel.kr == 1 && suits_strips(p) ? 0 : copy), costs.dots + copy};
}

// For a kernel of any size that has one. Unless there are weights, the unit needs a copy of b.
UKRT_INLINE bool prefers_matrix_unit(const Kernel& kernel, const ukrt_matmul_params_t& p,
                                     Layout layout) {
  const Index steps = steps_in(kernel, p.k);
  const Costs costs = costs_of(kernel, p, layout);
  const float cost = kMatrixStartCost +
                     kMatrixRowsCost * static_cast<float>(ceil_div(p.m, kMatrixSide)) *
                         static_cast<float>(ceil_div(p.n, kMatrixSide)) *
                         static_cast<float>(align_up(steps, kMatrixSide)) +
                     (p.weights != nullptr ? 0 : copy_cost(kernel, p.n, steps)) +
                     (p.a.column_stride == 1 ? 0 : gather_cost(kernel, p.m, steps));
  return p.m >= kLowestEvenStrip && cost < costs.outer && cost < costs.dots;
}

// Whether outer products would leave lanes empty that dot products would fill.
constexpr bool may_waste_lanes(const ukrt_matmul_params_t& p, const Kernel& kernel) {
  return p.k >> kernel.kr_shift >= kernel.lanes && p.n < kernel.nr &&
         (p.n & (kernel.lanes - 1)) != 0;
}

UKRT_INLINE bool prefers_dots(const Kernel& kernel, const ukrt_matmul_params_t& p, Layout layout) {
  if (layout != Layout::kColumns && !may_waste_lanes(p, kernel)) return false;
  const Costs costs = costs_of(kernel, p, layout);
  return costs.dots < costs.outer;
}

}  // namespace
}  // namespace ukrt
