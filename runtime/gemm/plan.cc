#include "runtime/gemm/plan.h"

namespace ukrt {
namespace {

// The size of the fewest equal parts, of whole granules, that are no larger than `limit`.
constexpr Index even_part(Index total, Index limit, Index granule) {
  if (total <= limit) return total;
  const Index granules = ceil_div(total, granule);
  return least(total, ceil_div(granules, ceil_div(granules, most(limit / granule, 1))) * granule);
}

class Planner {
 public:
  Planner(const Problem& problem, const Kernel& kernel, const Caches& caches)
      : p_(problem), kernel_(kernel), caches_(caches) {}

  Plan run() {
    plan_.copies_rhs = p_.copies_rhs;
    if (p_.limits_chains) split_k(kLongestChain);
    if (p_.sums_lines) split_k(kOnesBytes / kernel_.lhs_row_bytes);
    if (kernel_.layout == Layout::kColumns) {
      block_columns();
    } else if (p_.rhs_layout == Layout::kRows && !p_.copies_rhs) {
      block_rows();
    } else {
      block_tiles();
    }
    plan_.fetches_lhs =
        kernel_.lanes != 0 && !p_.copies_lhs &&
        exceeds(static_cast<float>(p_.m) * static_cast<float>(kernel_.lhs_row_bytes),
                caches_.l3 / 4);
    size_buffers();
    return plan_;
  }

 private:
  // Whether an operand with so many bytes in each step takes more than `bytes` in all.
  [[nodiscard]] bool exceeds(float step_bytes, Index bytes) const {
    return step_bytes * static_cast<float>(p_.steps) > static_cast<float>(bytes);
  }
  [[nodiscard]] bool rhs_exceeds(Index bytes) const { return exceeds(rhs_step_bytes_, bytes); }

  void split_k(Index most_steps) {
    if (p_.can_split_k && plan_.kc > most_steps)
      plan_.kc = even_part(p_.steps, most_steps, least(most_steps, depth_granule()));
  }
  [[nodiscard]] Index depth_granule() const {
    return most(kDepthGranuleBytes / kernel_.lhs_row_bytes, 1);
  }

  [[nodiscard]] bool widens() const {
    return kernel_.run_and_pack != nullptr && kernel_.rhs_tile_bytes < 4 * kernel_.nr;
  }

  // Of one step of the rhs that most strips read.
  [[nodiscard]] Index tile_bytes() const {
    return (plan_.packs_on_use ? in_layout(kernel_, Layout::kRepacked) : kernel_).rhs_tile_bytes;
  }

  // An rhs block of at most this depth and size.
  void fit(Index most_steps, Index bytes) {
    split_k(most_steps);
    if (int64_t{tiles_} * plan_.kc * tile_bytes() > bytes)
      plan_.nc = even_part(tiles_, bytes / tile_bytes() / plan_.kc, strip_.tiles);
  }

  // The rhs block stays in half of L2 while the lhs streams past. It is as deep as leaves it two
  // register blocks wide, since deep ones visit the output least.
  void fit_l2() {
    const Index half = caches_.l2 / 2;
    fit(half / 2 / (strip_.tiles * tile_bytes()),
        kernel_.lanes != 0 && p_.m < half / kRhsBytesPerRow ? p_.m * kRhsBytesPerRow : half);
  }

  // The rhs is packed, or will be.
  void block_tiles() {
    if (rhs_exceeds(caches_.l2)) plan_.ahead = kStepsAhead * kernel_.rhs_tile_bytes;
    const bool from_rows = p_.rhs_layout == Layout::kRows;
    if (one_block_) {
      if (p_.copies_rhs)
        fit(from_rows ? kStreamSteps : caches_.l1 / kernel_.rhs_tile_bytes, caches_.l1);
      return;
    }
    // L2 can feed only one operand of so tall a strip, so its lhs stays in two thirds of L1.
    if (kernel_.mr > kMostRows && p_.m > kMostRows)
      split_k(caches_.l1 / 3 * 2 / (kernel_.mr * kernel_.lhs_row_bytes));
    plan_.fetches = kernel_.lanes == 0 && rhs_exceeds(caches_.l2 / 2);
    plan_.packs_on_use = kernel_.run_and_pack != nullptr && p_.m > kRowsToWidenOnce;
    if (from_rows) return fit(kCopiedSteps, caches_.l2 / 2);
    if (plan_.fetches || kernel_.lanes != 0 || p_.copies_rhs) fit_l2();
  }

  // Going down a panel of a row-major rhs is quickest, unless its rows fall on the same cache sets
  // or each is a trip to memory. Then blocks are shallow and wide, so that each row is a long run.
  void block_rows() {
    const bool few_strips = p_.m > kReadBoundRows && p_.m <= kFewRows;
    const Index period = few_strips ? kL1WayBytes : kL1WayBytes / (p_.m == 1 ? 4 : 2);
    const bool conflicts = (p_.rhs_stride & (period - 1)) == 0;
    // A few strips with nothing to interleave give the prefetches time even from memory.
    const bool far = rhs_exceeds(caches_.l3 / 2) && (one_block_ || kernel_.kr > 1 || !few_strips);
    plan_.packs_on_use = kernel_.run_and_pack != nullptr && !one_block_ &&
                         (conflicts || far ||
                          p_.m > (kernel_.kr > 1 ? kRowsToInterleaveOnce
                                  : widens()     ? kRowsToWidenOnce
                                                 : kRowsToPack));
    if ((conflicts || far) && tiles_ >= kFewTiles && p_.m <= (far ? kRowsToPack : kShallowRows)) {
      plan_.ahead =
          kernel_.rhs_tile_bytes + kCacheLine;  // the next panel, however rows are aligned
      if (!one_block_) return fit(kShallowSteps, caches_.l2 / 4);
      plan_.kc = least(plan_.kc, p_.m <= kReadBoundRows ? kUnrolledSteps : kStreamSteps);
      return;
    }
    if (rhs_exceeds(p_.m <= kReadBoundRows ? caches_.l2 : caches_.l2 / 4) && p_.steps > kStepsAhead)
      plan_.ahead = kStepsAhead * kernel_.kr * p_.rhs_stride;
    if (!one_block_) return fit_l2();
    // Short rows are all one run, if a few at a time are taken whole.
    if (tiles_ > 1 && tiles_ < kFewTiles) split_k(kShallowSteps);
  }

  // Dot products reuse little in registers, so a strip of lhs stays in L1, and so do a block's
  // columns if other strips will read them.
  void block_columns() {
    if (!p_.copies_rhs && p_.n > strip_.tiles && rhs_exceeds(caches_.l2 / 2 / p_.rhs_count))
      plan_.ahead = strip_.tiles * p_.rhs_stride;
    const Index steps_in_l1 = caches_.l1 / kernel_.lhs_row_bytes;
    if (one_block_ && !p_.copies_lhs && !p_.copies_rhs) return split_k(steps_in_l1 / p_.m);
    fit(steps_in_l1 / kDotLines, caches_.l2 / 8);
  }

  void size_buffers() {
    const bool ragged = kernel_.lanes == 0 && (p_.n & (kernel_.nr - 1)) != 0;
    const Index strip_step = kernel_.mr * kernel_.lhs_row_bytes;
    // With few rows of sums or of lhs to hold, a block of them still fits its buffer.
    if (p_.copies_lhs) plan_.kc = least(plan_.kc, caches_.lhs_buffer / 2 / strip_step);
    if (p_.copies_rhs || (ragged && p_.rhs_layout != Layout::kPacked))
      plan_.kc = least(plan_.kc, caches_.l2 / 2 / (strip_.tiles * kernel_.rhs_tile_bytes));
    const bool splits_k = plan_.kc < p_.steps;
    // Partial sums never rest in an output narrower than they are.
    plan_.buffers_sums =
        p_.buffers_sums ||
        (p_.narrow_out && (splits_k || p_.has_epilogue || (plan_.packs_on_use && widens())));
    plan_.keeps_sums = splits_k || p_.accumulates;
    plan_.sums_apart = p_.limits_chains && kernel_.lanes == 0 && p_.steps > kLongestChain;
    const Index strip_sums = Index{4} * kernel_.mr * kernel_.nr;
    if (plan_.buffers_sums || p_.has_epilogue || plan_.sums_apart) {
      // The epilogue finds a strip's sums in L1.
      const Index room = one_block_ && splits_k ? caches_.l2 / 2 : caches_.l1 / 2;
      plan_.nc = even_part(plan_.nc, room / strip_sums, strip_.tiles);
    }
    // A partial tile shares its block with whole ones, since a block of one is slow.
    const Index last_tiles = ragged ? least(plan_.nc, strip_.tiles) : 0;
    plan_.ragged_from = tiles_ - last_tiles;
    const Index summed_tiles = plan_.buffers_sums ? plan_.nc : last_tiles;
    const bool packs = p_.copies_rhs || plan_.packs_on_use;
    const Index copied_tiles = p_.copies_rhs                    ? plan_.nc
                               : p_.rhs_layout == Layout::kRows ? last_tiles
                                                                : 0;
    plan_.rhs_bytes = align_up(copied_tiles * plan_.kc * kernel_.rhs_tile_bytes, kCacheLine);
    if (plan_.packs_on_use)
      plan_.repacked_bytes = align_up(plan_.nc * plan_.kc * tile_bytes(), kCacheLine);
    if (plan_.sums_apart || p_.adds_old_last)
      plan_.spare_bytes = align_up(plan_.nc * strip_sums, kCacheLine);
    const bool is_tall = kernel_.lanes != 0 && p_.m > kMostBlockRows && p_.can_split_k;
    if (!p_.copies_lhs && summed_tiles == 0 && !p_.sums_lines && !is_tall) return;

    const Index strips = ceil_div(p_.m, kernel_.mr);
    Index most_strips = kMostBlockRows / kernel_.mr;
    if (p_.copies_lhs) {
      // It is converted once: it is kept for all of K if another block of columns will read it.
      const bool reread = plan_.nc < tiles_ || (ragged && plan_.ragged_from > 0);
      const bool fits = p_.steps <= caches_.lhs_buffer / 2 / strip_step;
      plan_.lhs_steps = reread && fits ? p_.steps : plan_.kc;
      const Index room = reread || packs ? caches_.lhs_buffer : caches_.l2 / 4;
      most_strips = least(most_strips, room / strip_step / plan_.lhs_steps);
    }
    if (plan_.keeps_sums && summed_tiles > 0)
      most_strips = least(most_strips, caches_.l2 / strip_sums / summed_tiles);
    plan_.mc = even_part(strips, most(most_strips, 2), 1) * kernel_.mr;
    plan_.lhs_bytes = align_up(plan_.mc * plan_.lhs_steps * kernel_.lhs_row_bytes, kCacheLine);
    if (p_.sums_lines) {
      plan_.line_sums_bytes =
          align_up(2 * kOnesBytes + 4 * plan_.nc * kernel_.nr + plan_.mc * row_sum_bytes(kernel_),
                   kCacheLine);
    }
    plan_.sums_bytes = align_up(
        (plan_.keeps_sums ? plan_.mc : kernel_.mr) * summed_tiles * kernel_.nr * 4, kCacheLine);
  }

  const Problem& p_;
  const Kernel& kernel_;
  const Caches& caches_;
  const Strip& strip_ = strip_for(kernel_, least(p_.m, p_.m0));  // the first
  Index tiles_ = (p_.n + kernel_.nr - 1) >> kernel_.nr_shift;
  float rhs_step_bytes_ = static_cast<float>(p_.n) * static_cast<float>(kernel_.rhs_tile_bytes) /
                          static_cast<float>(kernel_.nr);
  bool one_block_ = p_.m <= kOneBlockRows && p_.m == strip_.rows;
  Plan plan_ = {&kernel_, p_.m, tiles_, p_.steps, tiles_};
};

}  // namespace

Plan plan_for(const Problem& problem, const Kernel& kernel, const Caches& caches) {
  return Planner(problem, kernel, caches).run();
}

}  // namespace ukrt
