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

}  // namespace
}  // namespace ukrt
