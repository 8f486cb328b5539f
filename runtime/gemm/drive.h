// The one driver: cuts a job into the blocks of its plan, and each block into strips for the
// kernel.
#pragma once

#include "runtime/gemm/plan.h"
#include "runtime/gemm/split.h"

namespace ukrt {

struct Block {
  Range rows, tiles, steps;
};

namespace {

// The operands of a job that needs nothing copied or finished. operands.h has the other kind.
struct InPlace {
  // Points the job at copies of the block's operands, and at a buffer for its sums.
  static void supply(const Block& /*block*/, Job& /*job*/) {}
  // Whether finish does more than move on, and so must follow each strip by itself.
  static bool watches_strips() { return false; }
  // Follows each strip, and returns where the next one's sums go.
  static Byte* finish(const Job& strip) { return strip.out.data + strip.m0 * strip.out.row; }
};

// Points a job at tiles that lie end to end, `steps` deep.
UKRT_INLINE void use_packed_rhs(const Kernel& kernel, const Byte* tiles, Index steps, Job& job) {
  job.rhs.data = tiles;
  job.rhs.step = kernel.rhs_tile_bytes;
  job.rhs.tile = steps * job.rhs.step;
  job.last_rhs = tiles + job.n * job.rhs.tile;
  job.last_step = align_up(job.n_rest, kernel.lanes) * job.rhs.step >> kernel.nr_shift;
}

// Sets the height and the count of the job's next strips, and returns their function. A shallow
// strip is too little work for a call, so equal ones go together, unless each must be `alone`.
UKRT_INLINE StripFunction next_strips(const Kernel& kernel, Job& job, Index rows, bool alone) {
  if (job.n == 0 && job.n_rest <= kernel.lanes && kernel.run_narrow != nullptr && !alone) {
    job.m0 = kNarrowRows;
    const Index spare = (rows & (kNarrowRows - 1)) == 0 ? 0 : kLowestEvenStrip;
    job.strips = least((rows - spare) >> floor_log2(kNarrowRows), kMostStripsAtOnce);
    if (job.strips > 0) return kernel.run_narrow;
  }
  const Strip& strip = strip_for(kernel, rows);
  job.m0 = least(strip.rows, rows);
  job.strips = !strip.repeats || job.k > kFewSteps || alone ? 1
               : rows > 3 * kPanelRows ? least((rows + 2) / kPanelRows - 2, kMostStripsAtOnce)
               : rows == 3 * job.m0    ? 3
               : rows == 2 * job.m0    ? 2
                                       : 1;
  return strip.run;
}

// Runs the job's next `rows` rows, which are evenly spaced, and moves it on past them.
template <class Operands>
UKRT_INLINE void run_strips(const Kernel* kernel, Job& job, Index rows, Operands&& operands) {
  while (rows > 0) {
    const bool packs = job.pack_to != nullptr && rows >= kernel->mr + kLowestEvenStrip;
    if (packs) job.m0 = kernel->mr, job.strips = 1;
    (packs ? kernel->run_and_pack
           : next_strips(*kernel, job, rows, operands.watches_strips()))(job);
    job.m0 *= job.strips;
    job.out.data = operands.finish(job);
    job.lhs.data += job.m0 * job.lhs.row;
    rows -= job.m0;
    job.ahead = 0;  // the rhs is in L2 now
    if (packs) {
      kernel = &in_layout(*kernel, Layout::kRepacked);
      use_packed_rhs(*kernel, job.pack_to, steps_of(job), job);
      job.pack_to = nullptr;
    }
  }
}

// Runs a job a tile of rows at a time. If there is a `next_rhs`, each prefetches the next one's
// lhs and output, and the last few take equal shares of it.
template <class Operands>
UKRT_INLINE void run_tiles(const Kernel& kernel, Job& job, const Runs* next_rhs,
                           Operands&& operands) {
  const Index m0 = job.m0;
  // A tile's operand is a few runs: one, one for each row, or one for each step or tile across.
  const auto runs_of = [&](const Byte* first, Index bytes, Index row, Index count, Index stride) {
    if (stride == bytes) return Runs{first, m0, row, count * stride};
    if (row != bytes) return Runs{};
    return stride == m0 * row ? Runs{first, 1, 0, count * stride}
                              : Runs{first, count, stride, m0 * row};
  };
  Runs shares = next_rhs != nullptr ? *next_rhs : Runs{};
  for (Index left = job.m; left > 0; left -= m0) {
    Runs wanted[3];
    FetchQueue queue = {wanted, wanted, 0};
    const auto want = [&](Runs runs) {
      if (runs.runs > 0) *queue.end++ = runs;
    };
    if (next_rhs != nullptr && left > m0) {
      want(runs_of(job.lhs.data + job.lhs.tile, kernel.lhs_row_bytes, job.lhs.row, job.k,
                   job.lhs.step));
      want(runs_of(job.out.data + job.out.down, kernel.nr * (job.narrow_out ? 2 : 4), job.out.row,
                   job.n, job.out.across));
    }
    if (shares.runs > 0 && left <= most(kRhsFetchRows, m0)) {
      const Index share = ceil_div(shares.runs, ceil_div(left, m0));
      want({shares.first, share, shares.stride, shares.bytes});
      shares.first += share * shares.stride;
      shares.runs -= share;
    }
    job.fetch = next_rhs != nullptr ? &queue : nullptr;
    run_strips(&kernel, job, least(left, m0), operands);
    job.lhs.data += job.lhs.tile - m0 * job.lhs.row;
    job.out.data += job.out.down - m0 * job.out.row;
  }
  job.fetch = nullptr;
}

// A block's rows must begin at the first, unless all rows are evenly spaced.
UKRT_INLINE Job part_of(const Job& whole, const Block& block) {
  Job job = whole;
  job.lhs.data += block.rows.first * job.lhs.row + block.steps.first * job.lhs.step;
  job.rhs.data += block.tiles.first * job.rhs.tile + block.steps.first * job.rhs.step;
  job.last_rhs += block.steps.first * job.last_step;
  job.out.data += block.rows.first * job.out.row + block.tiles.first * job.out.across;
  job.m = block.rows.count;
  job.n = least(block.tiles.count, whole.n - block.tiles.first);
  job.k = least(block.steps.count, whole.k - block.steps.first);
  if (job.n == block.tiles.count) job.n_rest = 0;
  if (job.k == block.steps.count) job.k_rest = 0;
  job.accumulate |= block.steps.first > 0;
  return job;
}

// Computes these rows and tiles of a job.
template <class Operands>
void drive(const Plan& plan, const Job& whole, Range rows, Range tiles, Operands& operands) {
  const Index steps = steps_of(whole);
  const Index end = tiles.first + tiles.count;
  // The block at this corner. It is empty past the last tile.
  const auto block_at = [&](Range some_rows, Index tile, Index step) -> Block {
    const Index stop = tile < plan.ragged_from ? least(end, plan.ragged_from) : end;
    return {some_rows, {tile, least(plan.nc, stop - tile)}, {step, least(plan.kc, steps - step)}};
  };
  for (Index left = rows.count; left > 0;) {
    // No block is left so low that its strip would sum in another order.
    const Index fewest = plan.kernel->lanes != 0 ? kLowestEvenStrip : 0;
    const Range some_rows = {rows.first + rows.count - left,
                             left > plan.mc ? least(plan.mc, left - fewest) : left};
    left -= some_rows.count;
    for (Block block = block_at(some_rows, tiles.first, 0); block.tiles.count > 0;) {
      const Index next_step = block.steps.first + block.steps.count;
      const Block next = next_step < steps
                             ? block_at(some_rows, block.tiles.first, next_step)
                             : block_at(some_rows, block.tiles.first + block.tiles.count, 0);
      Runs next_rhs = {};
      if (plan.fetches && next.tiles.count > 0 && whole.rhs.step == plan.kernel->rhs_tile_bytes) {
        next_rhs = {
            whole.rhs.data + next.tiles.first * whole.rhs.tile + next.steps.first * whole.rhs.step,
            next.tiles.count, whole.rhs.tile, next.steps.count * whole.rhs.step};
      }
      Job job = part_of(whole, block);
      job.ahead = plan.ahead;
      if (plan.fetches_lhs) job.lhs_ahead = plan.kernel->mr * job.lhs.row;
      operands.supply(block, job);
      run_tiles(*plan.kernel, job, plan.fetches ? &next_rhs : nullptr, operands);
      block = next;
    }
  }
}

}  // namespace
}  // namespace ukrt
