// The one K loop. It keeps a block of sums in registers, and an op (op.h) supplies the
// instructions.
#pragma once

#include "runtime/core/kernel.h"
#include "runtime/core/round.h"
#include "runtime/core/staging.h"

namespace ukrt {
namespace {

template <class Op, Shape S>
class RegisterBlock {
 public:
  // `row_offsets` is what the op's function of that name gave for these rows, if it has one.
  static UKRT_INLINE void run(const Region& region, Cursor at, Byte* out, Index out_fragment,
                              const int32_t* row_offsets) {
    Sums sums[S.chains];
    start(sums, region, out, out_fragment);
    Index steps = region.k;
    if constexpr (requires { typename Op::Bulk; })
      steps -= run_bulk<typename Op::Bulk>(sums, at, steps, region);
    if constexpr (requires { Op::kRoundRows; }) {
      steps -= run_rounds<Round<Op, S, false>>(sums, at, steps);
      // A register for each row of a row-major lhs pays only if it lasts several steps.
      if constexpr (S.rows > 1 && Op::kLhsPerLoad >= 4)
        steps -= run_rounds<Round<Op, S, true>>(sums, at, steps);
    }
    if constexpr (requires { typename Op::Bulk; }) {
      run_steps<Op>(sums, at, steps);
    } else {
      constexpr Index kStretch = kStepsPerFetch / (requires { Op::kGroups; } ? 8 : 1);
      while_fetching<kStretch>(region, steps, [&](Index count) { run_steps<Op>(sums, at, count); });
    }
    if constexpr (S.chains > 1) merge_chains(sums);
    if constexpr (requires { Op::offset(Acc{}, 0); }) {
      each([&](int i, int j) { sums[0][i][j] = Op::offset(sums[0][i][j], row_offsets[i]); });
    }
    finish(sums[0], region, out, out_fragment);
  }

 private:
  static constexpr int kPerTile = S.n0 / Op::kCols;
  static constexpr int kAcross = S.tiles * kPerTile;
  using Acc = typename Op::Acc;
  using Sums = Acc[S.rows][kAcross];
  static constexpr bool kHasNarrow = requires { Op::load_narrow(nullptr, 0); };

  template <class Visit>
  static UKRT_INLINE __attribute__((flatten)) void each(Visit visit) {
    each_of<S.rows, kAcross>(visit);
  }

  // Addresses are made on the spot: computed ahead of the K loop, they would crowd its registers.
  template <Index ElementBytes, class Visit>
  static UKRT_INLINE __attribute__((flatten)) void each_output(const Region& region, Byte* out,
                                                               Index out_fragment, Visit visit) {
    const Index across = region.out_across;
    UKRT_UNROLL
    for (int i = 0; i < S.rows; ++i) {
      out = opaque(i == 0 ? out : out + out_fragment);
      UKRT_UNROLL
      for (int j = 0; j < kAcross; ++j) {
        visit(i, j, out + j / kPerTile * across + j % kPerTile * Op::kCols * ElementBytes);
      }
    }
  }

  static UKRT_INLINE void start(Sums (&sums)[S.chains], const Region& region, Byte* out,
                                Index out_fragment) {
    UKRT_UNROLL
    for (int chain = 0; chain < S.chains; ++chain) {
      each([&](int i, int j) { sums[chain][i][j] = Op::zero(); });
    }
    if (!region.accumulate) return;
    const Index row = region.out_row;
    if constexpr (kHasNarrow) {
      if (region.narrow_out) {
        return each_output<2>(region, out, out_fragment, [&](int i, int j, const Byte* at) {
          sums[0][i][j] = Op::load_narrow(at, row);
        });
      }
    }
    each_output<4>(region, out, out_fragment,
                   [&](int i, int j, const Byte* at) { sums[0][i][j] = Op::load_out(at, row); });
  }

  static UKRT_INLINE void finish(const Sums& sums, const Region& region, Byte* out,
                                 Index out_fragment) {
    const Index row = region.out_row;
    if constexpr (kHasNarrow) {
      if (region.narrow_out) {
        return each_output<2>(region, out, out_fragment, [&](int i, int j, Byte* at) {
          Op::store_narrow(at, row, sums[i][j]);
        });
      }
    }
    each_output<4>(region, out, out_fragment,
                   [&](int i, int j, Byte* at) { Op::store_out(at, row, sums[i][j]); });
  }

  // A template, since after a loop GCC leaves the sums in memory.
  template <int Chain = S.chains - 1>
  static UKRT_INLINE void merge_chains(Sums (&sums)[S.chains]) {
    Sums& into = sums[Chain & (Chain - 1)];  // a binary tree
    each([&](int i, int j) { into[i][j] = Op::add(into[i][j], sums[Chain][i][j]); });
    if constexpr (Chain > 1) merge_chains<Chain - 1>(sums);
  }

  static UKRT_INLINE const Byte* rhs_of(const Cursor& at, int j) {
    return at.rhs + j / kPerTile * at.rhs_tile + j % kPerTile * Op::kRhsBytes;
  }

  // Each fragment is loaded once. The last argument of each load is a step or a group.
  template <class StepOp, class Sum>
  static UKRT_INLINE void multiply(Sum (&sums)[S.rows][kAcross], const Cursor& at, Index lhs_where,
                                   Index rhs_where) {
    decltype(StepOp::load_rhs(nullptr, 0)) rhs[kAcross];
    UKRT_UNROLL
    for (int j = 0; j < kAcross; ++j) {
      rhs[j] = StepOp::load_rhs(rhs_of(at, j), rhs_where);
      // GCC would rather load it again for each of a few rows.
      if constexpr (S.rows > 1 && S.rows < 4 && requires { StepOp::Simd::settled(rhs[j]); })
        rhs[j] = StepOp::Simd::settled(rhs[j]);
    }
    UKRT_UNROLL
    for (int i = 0; i < S.rows; ++i) {
      const auto lhs = StepOp::load_lhs(at.lhs + i * at.lhs_fragment, at.lhs_row, lhs_where);
      UKRT_UNROLL
      for (int j = 0; j < kAcross; ++j) sums[i][j] = StepOp::mac(sums[i][j], lhs, rhs[j]);
    }
  }

  // Once for each cache line, so `turn` counts steps that are shorter than one.
  template <int Steps>
  static UKRT_INLINE void prefetch_rhs(const Cursor& at, int turn) {
    constexpr Index kBytes = Steps * tile_bytes<Op, S>();
    if (turn * kBytes % kCacheLine >= kBytes) return;
    each_of<S.tiles, ceil_div(kBytes, kCacheLine)>([&](int tile, int line) {
      __builtin_prefetch(at.rhs + tile * at.rhs_tile + line * kCacheLine + S.lookahead);
    });
  }

  template <class StepOp>
  static UKRT_INLINE void step(Sums& sums, Cursor& at, int turn = 0) {
    if constexpr (S.lookahead > 0) prefetch_rhs<steps_of<StepOp>()>(at, turn);
    if constexpr (requires { StepOp::kGroups; }) {
      typename StepOp::Sum block[S.rows][kAcross];
      const auto lhs_of = [&](int i) { return at.lhs + i * at.lhs_fragment; };
      each([&](int i, int j) { block[i][j] = StepOp::begin(lhs_of(i), at.lhs_row); });
      UKRT_UNROLL
      for (int group = 0; group < StepOp::kGroups; ++group)
        multiply<StepOp>(block, at, group, group);
      each([&](int i, int j) {
        sums[i][j] = StepOp::fold(sums[i][j], block[i][j], lhs_of(i), at.lhs_row,
                                  at.rhs + j / kPerTile * at.rhs_tile, j % kPerTile * Op::kCols);
      });
    } else {
      multiply<StepOp>(sums, at, at.lhs_step, at.rhs_step);
    }
    at.lhs += steps_of<StepOp>() * at.lhs_step;
    at.rhs += steps_of<StepOp>() * at.rhs_step;
  }

  // Runs StepOp `count` times, on each chain in turn. What is left over goes to the first.
  template <class StepOp, bool Leftovers = true>
  static UKRT_INLINE void run_steps(Sums (&sums)[S.chains], Cursor& at, Index count) {
    UKRT_NO_UNROLL
    for (auto rounds = static_cast<uintptr_t>(count) / S.chains; rounds > 0; --rounds) {
      UKRT_UNROLL
      for (int chain = 0; chain < S.chains; ++chain) step<StepOp>(sums[chain], at, chain);
    }
    if constexpr (S.chains > 1 && Leftovers) {
      UKRT_NO_UNROLL
      for (Index left = count & (S.chains - 1); left > 0; --left) step<StepOp>(sums[0], at);
    }
  }

  // Calls run(count) for `total` in all, stopping to prefetch while there is anything to fetch.
  template <Index Stretch, class Run>
  static UKRT_INLINE __attribute__((flatten)) void while_fetching(const Region& region, Index total,
                                                                  Run run) {
    if constexpr (!S.fetches) return run(total);
    static_assert(!S.fetches || Stretch % S.chains == 0);
    for (Index count = 0; total > 0; total -= count) {
      const bool fetching = region.fetch != nullptr && fetch_some(*region.fetch);
      count = fetching ? least(total, Stretch) : total;
      run(count);
    }
  }

  // Runs whole rounds, if the strides are theirs. Each step goes to the chain that run_steps would
  // give it, so the bits are the same. Returns how many steps it took.
  template <class R>
  static UKRT_INLINE Index run_rounds(Sums (&sums)[S.chains], Cursor& at, Index steps) {
    if (!R::fits(at)) return 0;
    UKRT_NO_UNROLL
    for (Index rounds = steps / R::kSteps; rounds != 0; --rounds)
      R::run(sums, at, indices<R::kSteps * S.rows>());
    return steps / R::kSteps * R::kSteps;
  }

  // These three return how many steps they took.
  template <class Bulk>
  static UKRT_INLINE Index run_bulk(Sums (&sums)[S.chains], Cursor& at, Index steps,
                                    const Region& region) {
    constexpr Index kSteps = steps_of<Bulk>();
    if constexpr (requires { Bulk::kStaged; }) {
      if constexpr (S.chains == 1 && S.rows * Op::kRows > 1) {
        if (Op::kRows > 1 || at.lhs_row == Op::kLhsBytes)
          return run_from_ring<Bulk>(sums, at, steps, region);
      }
      if constexpr (Op::kRows == 1) return run_from_chunks<Bulk>(sums, at, steps, region);
      return 0;
    } else {
      const Index count = steps / (kSteps * S.chains) * S.chains;
      run_steps<Bulk, false>(sums, at, count);
      return count * kSteps;
    }
  }

  template <class Bulk>
  static UKRT_INLINE Index run_from_ring(Sums (&sums)[S.chains], Cursor& at, Index steps,
                                         const Region& region) {
    using Ring = StagingRing<Bulk, S.rows * Op::kRows>;
    const Index total = steps / Ring::kSteps;
    if (total < Ring::kLead || at.lhs_step < 0) return 0;
    typename Ring::Buffer buffer;
    Ring ring(buffer, at.lhs, at.lhs_step, total);
    while_fetching<kStepsPerFetch>(region, total, [&](Index count) {
      UKRT_NO_UNROLL
      for (; count > 0; --count) {
        Cursor staged = {ring.next(), 4 * Op::kRows, 4, 0, at.rhs, at.rhs_tile, at.rhs_step};
        step<Bulk>(sums[0], staged);
        at.rhs = staged.rhs;
      }
    });
    at.lhs += total * Ring::kSteps * at.lhs_step;
    return total * Ring::kSteps;
  }

  template <class Bulk>
  static UKRT_INLINE Index run_from_chunks(Sums (&sums)[S.chains], Cursor& at, Index steps,
                                           const Region& region) {
    using Chunks = StagingChunks<Bulk, S.rows, (S.chains > 1)>;
    if (!Chunks::can_stage(at.lhs_row, at.lhs_step)) return 0;
    constexpr Index kSteps = steps_of<Bulk>();
    constexpr Index kGranule = most(Chunks::kGranule, S.chains);
    const Index total = steps / (kSteps * kGranule) * kGranule;
    typename Chunks::Buffer buffer;
    for (Index left = total; left > 0; left -= Chunks::kChunk) {
      const Index count = least(left, Chunks::kChunk);
      const StagedRows rows = Chunks::fill(buffer, at.lhs, at.lhs_row, at.lhs_step, count);
      Cursor staged = {rows.data, rows.row, rows.row, rows.step, at.rhs, at.rhs_tile, at.rhs_step};
      while_fetching<kStepsPerFetch>(
          region, count, [&](Index some) { run_steps<Bulk, false>(sums, staged, some); });
      at.lhs += count * kSteps * at.lhs_step;
      at.rhs = staged.rhs;
    }
    return total * kSteps;
  }
};

}  // namespace
}  // namespace ukrt
