// How a product will run: its blocks, and what passes through the workspace. A plan is a pure
// function of the problem, the kernel and the caches. It never depends on the thread count, so
// neither do the result's bits.
#pragma once

#include "runtime/gemm/tuning.h"
#include "runtime/kernel/kernel.h"

namespace ukrt {

// With these defaults it is an mmt4d call: every operand lies as the kernel wants it.
struct Problem {
  Index m, m0;  // rows in all, and in each of the lhs's tiles
  Index n, steps;
  bool can_split_k;
  Layout rhs_layout = Layout::kPacked;  // as it lies
  Index rhs_stride = 0;                 // bytes between its rows or columns
  bool copies_lhs = false, copies_rhs = false;
  bool buffers_sums = false;  // the kernel cannot write the output itself
  bool narrow_out = false, accumulates = false, has_epilogue = false;
};

struct Plan {
  const Kernel* kernel;
  Index mc, nc, kc;     // the largest block: rows, tiles and steps
  Index ragged_from;    // the tiles from this one on make a last block, which holds a partial one
  Index ahead = 0;      // as in Job
  Index lhs_steps = 0;  // that the copy of the lhs holds; 0 if it is read in place
  bool copies_rhs = false;
  bool packs_on_use = false;  // the first strip packs the rhs as it reads it in place
  bool buffers_sums = false;
  bool keeps_sums = false;  // the buffer holds a whole block's, and not only a strip's
  bool fetches = false;     // each strip prefetches the next one's operands
  // One thread's workspace. Each is a multiple of a cache line.
  Index lhs_bytes = 0, rhs_bytes = 0, sums_bytes = 0;
};

Plan plan_for(const Problem& problem, const Kernel& kernel, const Caches& caches);

namespace {

// No plan asks for more.
constexpr Index most_workspace(const Caches& caches) { return kLhsBufferBytes + 2 * caches.l2; }

// Whether a kernel of any size should run as dot products. The rhs lies as `layout` says, or as
// kPacked if both ways must copy it.
UKRT_INLINE bool prefers_dots(const Kernel& kernel, Index m, Index n, Index k, Layout layout) {
  const Index lanes = kernel.lanes;
  const bool wastes_lanes = n < kernel.nr && (n & (lanes - 1)) != 0;
  if (layout != Layout::kColumns && !(wastes_lanes && k >= lanes * kernel.kr)) return false;
  const auto vectors =
      static_cast<float>(align_up(n, lanes)) * static_cast<float>(k >> kernel.kr_shift);
  const auto steps = static_cast<float>(k >> kernel.kr_shift);
  const auto width = static_cast<float>(lanes);
  const float dots = static_cast<float>(n) * (kDotStepCost * steps + kLaneSumCost * width);
  const float transpose =
      layout == Layout::kPacked ? 0 : kTransposeCost * vectors + kMoverCallCost * width;
  return static_cast<float>(m) * (vectors - dots) >
         (layout == Layout::kColumns ? -transpose : transpose);
}

}  // namespace
}  // namespace ukrt
