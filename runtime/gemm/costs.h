// Rough times of a whole matmul by each kind of kernel, to choose among them. The unit, and every
// figure, is in tuning.h.
#pragma once

#include "runtime/gemm/tuning.h"
#include "runtime/kernel/kernel.h"
#include "ukrt/matmul.h"

namespace ukrt {
namespace {

constexpr Index lanes_of(const Kernel& kernel) {
  return kernel.lanes != 0 ? kernel.lanes : kernel.nr;
}

UKRT_INLINE float vectors_in(const Kernel& kernel, Index words) {
  const Index lanes = lanes_of(kernel);
  return static_cast<float>((words + lanes - 1) >> floor_log2(static_cast<uint32_t>(lanes)));
}

// Whether strips should read an `a` whose rows are not contiguous where it lies. Each of their
// steps is then in another cache line.
constexpr bool suits_strips(const ukrt_matmul_params_t& p) {
  return p.n <= kColumnsToCopyFor &&
         (p.k <= kStreamSteps || int64_t{p.m} * p.k <= kMostStridedWords);
}

// Of transposing `lines` of `words`.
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

// Of making steps from the rows of a plain b, which outer products do in place or in their copy.
UKRT_INLINE float interleave_cost(const Kernel& kernel, const ukrt_matmul_params_t& p,
                                  Layout layout) {
  if (layout != Layout::kRows || kernel.kr == 1 || p.weights != nullptr) return 0;
  return kInterleaveCost * static_cast<float>(p.k) * vectors_in(kernel, p.n);
}

struct Costs {
  float outer, dots;
};

// Of a product by each K loop. The rhs lies as `layout` says, or as kPacked if both must copy it.
UKRT_INLINE Costs costs_of(const Kernel& kernel, const ukrt_matmul_params_t& p, Layout layout) {
  const Index lanes = lanes_of(kernel), steps = steps_in(kernel, p.k);
  const auto m = static_cast<float>(p.m), n = static_cast<float>(p.n);
  const float load = kLoadCost * static_cast<float>(lanes);
  const bool fills_half = 2 * p.n <= lanes && lanes > 4 && p.m >= kLowestEvenStrip;
  const float across = fills_half ? kHalfVectorCost : vectors_in(kernel, p.n);
  // From four rows on, most of a load hides behind their multiply-adds.
  const float outer_step = m + (p.m < 4 ? load : load / 4);
  // f16 is widened by the instruction that loads it.
  const bool widens = kernel.lhs_bytes != kernel.a_bytes && traits_of(kernel.type).lhs != kF16;
  const float dot_step = (widens ? kWideningDotCost : 1) * m * n + load * (m + n);
  Costs costs = {kRowCost * m + across * (static_cast<float>(steps) * outer_step + kStoreCost * m),
                 kRowCost * m + vectors_in(kernel, steps) * dot_step + kLaneSumCost * m * n};
  costs.outer +=
      layout == Layout::kRows ? interleave_cost(kernel, p, layout) : copy_cost(kernel, p.n, steps);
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
                     interleave_cost(kernel, p, layout) +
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
