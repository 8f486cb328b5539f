// The K loop of outer products. It keeps a block of sums in registers, and an op (op.h) supplies
// the instructions.
#pragma once

#include "runtime/kernel/edge.h"
#include "runtime/kernel/panel_reader.h"
#include "runtime/kernel/round.h"
#include "runtime/kernel/staging.h"

namespace ukrt {
namespace {

template <IsOp Op, Shape S>
class OuterLoop {
 public:
  // `excess` is what the op found for these rows, if it OffsetsRhs.
  static UKRT_INLINE void run(const Job& job, Cursor at, Byte* out, Index out_fragment,
                              const int32_t* excess) {
    Sums sums[S.chains];
    UKRT_UNROLL
    for (Sums& chain : sums) each([&](int i, int j) { chain[i][j] = Op::zero(); });
    if constexpr (kAnySize) {
      run_any_depth(sums, job, at);
    } else {
      if (job.accumulate) {
        each_output(job, out, out_fragment,
                    [&]<int Bytes>(int i, int j, const Place& from)
                        UKRT_ALWAYS { sums[0][i][j] = load_output<Bytes>(from); });
      }
      run_whole_steps(sums, job, at);
    }
    if constexpr (S.chains > 1) merge_chains(sums);
    if constexpr (Op::kOffset != 0)
      each([&](int i, int j) { sums[0][i][j] = Op::less_excess(sums[0][i][j], excess[i]); });
    // Sums that lived through the branches of partial loads and stores would be spilled all along.
    Acc edge[S.rows];
    if constexpr (S.ragged)
      each_of<S.rows, 1>([&](int i, int) {
        (Op::Simd::kMasksAll ? edge : opaque(&edge[0]))[i] = sums[0][i][kWhole];
      });
    // A whole matmul sums each block of K from zero, which keeps a long sum accurate.
    if constexpr (kAnySize) {
      if (job.accumulate) {
        each_output(job, out, out_fragment,
                    [&]<int Bytes>(int i, int j, const Place& from) UKRT_ALWAYS {
                      sums[0][i][j] = Op::add(sums[0][i][j], load_output<Bytes>(from));
                    });
      }
      if (at.bias != nullptr) add_bias(sums[0], at);
    }
    each_output(job, out, out_fragment, [&]<int Bytes>(int i, int j, const Place& to) UKRT_ALWAYS {
      store_output<Bytes>(to, sums[0][i][j]);
    });
    if constexpr (S.ragged) store_edge<Op>(job, at.bias, out, edge, kWhole * Op::kCols);
  }

 private:
  static constexpr bool kAnySize = S.depth != 0;
  static constexpr int kPerTile = S.n0 / Op::kCols;
  static constexpr int kAcross = S.tiles * kPerTile;
  static constexpr int kWhole = kAcross - (S.ragged ? 1 : 0);
  using Acc = typename Op::Acc;
  using Sums = Acc[S.rows][kAcross];

  template <class Visit>
  static UKRT_INLINE __attribute__((flatten)) void each(Visit visit) {
    each_of<S.rows, kAcross>(visit);
  }

  // A whole fragment of output.
  struct Place {
    Byte* at;
    Index row;
  };

  // Addresses are made on the spot: computed ahead of the K loop, they would crowd its registers.
  template <class Visit>
  static UKRT_INLINE __attribute__((flatten)) void each_output(const Job& job, Byte* out,
                                                               Index out_fragment, Visit visit) {
    const Index across = job.out.across, row = job.out.row;
    with_output_size<Op>(job, [&]<int Bytes>() UKRT_ALWAYS {
      UKRT_UNROLL
      for (int i = 0; i < S.rows; ++i) {
        out = opaque(i == 0 ? out : out + out_fragment);
        UKRT_UNROLL
        for (int j = 0; j < kWhole; ++j) {
          Byte* const at = out + j / kPerTile * across + j % kPerTile * Op::kCols * Bytes;
          visit.template operator()<Bytes>(i, j, Place{at, row});
        }
      }
    });
  }

  template <int Bytes>
  static UKRT_INLINE Acc load_output(const Place& from) {
    if constexpr (Bytes == 2) return Op::load_narrow(from.at, from.row);
    return Op::load_out(from.at, from.row);
  }

  template <int Bytes>
  static UKRT_INLINE void store_output(const Place& to, const Acc& sum) {
    if constexpr (Bytes == 2) return Op::store_narrow(to.at, to.row, sum);
    Op::store_out(to.at, to.row, sum);
  }

  static UKRT_INLINE void add_bias(Sums& sums, const Cursor& at) {
    each_of<kWhole, 1>([&](int j, int) {
      const Acc bias = Op::load_out(at.bias + j * Op::kCols * 4, 0);
      each_of<S.rows, 1>([&](int i, int) { sums[i][j] = Op::add(sums[i][j], bias); });
    });
  }

  static UKRT_INLINE void run_whole_steps(Sums (&sums)[S.chains], const Job& job, Cursor& at) {
    Index steps = job.k;
    if constexpr (HasBulk<Op>) steps -= run_bulk<typename Op::Bulk>(sums, at, steps, job);
    if constexpr (Op::kRoundRows != 0) {
      steps -= run_rounds<Round<Op, S, false>>(sums, at, steps);
      // A register for each row of a row-major lhs pays only if it lasts several steps.
      if constexpr (S.rows > 1 && Op::kLhsPerLoad >= 4)
        steps -= run_rounds<Round<Op, S, true>>(sums, at, steps);
    }
    if constexpr (HasBulk<Op>) {
      run_steps<Op>(sums, at, steps);
    } else if constexpr (Op::kTurns > 0) {
      // A group is as much work as kStepsPerFetch steps of the other types.
      while_fetching<1>(job, steps, [&](Index count) {
        UKRT_NO_UNROLL
        for (; count > 0; --count) add_block(sums[0], at, job);
      });
    } else {
      while_fetching<kStepsPerFetch>(job, steps,
                                     [&](Index count) { run_steps<Op>(sums, at, count); });
    }
  }

  static UKRT_INLINE void run_any_depth(Sums (&sums)[S.chains], const Job& job, Cursor& at) {
    // Low strips wait on their loads, and idle prefetches would take turns from those.
    constexpr bool kReadBound = S.rows < kLowestEvenStrip && !S.ragged;
    const Index rounds = job.k & -S.chains;
    constexpr bool kPairs = kAcross == 1 && S.rows >= kLowestEvenStrip && Op::kLanes > 4;
    if (S.rows == kNarrowRows) at.fetches = false;  // so narrow an rhs is one short stream
    if (kPairs && at.lhs_step == 4 && job.k > 1) {
      if constexpr (kPairs) {
        at.columns <= Op::kLanes / 2 ? run_pairs_of_steps<Op, S, 1>(sums, at, job.k)
                                     : run_pairs_of_steps<Op, S, 2>(sums, at, job.k);
      }
    } else if (kReadBound && job.k == kUnrolledSteps) {
      each_of<kUnrolledSteps / S.chains, S.chains>([&](int, int chain) {
        step<Op>(sums[chain], at);
        at.rhs = opaque(at.rhs);
      });
    } else if (kReadBound && at.ahead == 0) {
      at.fetches = false;
      run_steps<Op, false>(sums, at, rounds);
    } else if (S.rows != kPanelRows || S.packs || job.lhs_ahead == 0) {
      run_steps<Op, false>(sums, at, rounds);
    } else {
      // The next strip's rows arrive a cache line each at a time, as fast as this one's are used.
      for (Index left = rounds; left > 0; left -= kCacheLine / 4) {
        each_of<S.rows, 1>(
            [&](int i, int) { __builtin_prefetch(at.lhs + job.lhs_ahead + i * at.lhs_row, 0, 2); });
        run_steps<Op, false>(sums, at, least(left, kCacheLine / 4));
      }
    }
    if (rounds != job.k) step<Op>(sums[0], at);
    if constexpr (S.depth > 1) {
      if (job.k_rest != 0) run_partial_step(sums[0], job, at);
    }
  }

  // The missing depth is zeros, on both sides.
  static UKRT_INLINE void run_partial_step(Sums& sums, const Job& job, Cursor& at) {
    uint32_t words[S.rows];
    each_of<S.rows, 1>([&](int i, int) {
      words[i] =
          Op::Simd::template load_part<Vec<uint32_t, 4>>(at.lhs + i * at.lhs_row, job.k_rest)[0];
    });
    at.lhs = reinterpret_cast<const Byte*>(words);
    at.lhs_fragment = 4;
    at.depth = job.k_rest * S.depth / 4;
    step<Op>(sums, at);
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

  // Each fragment is loaded once. The last argument of each load is a step or a turn.
  template <class StepOp, class Sum>
  static UKRT_INLINE void multiply(Sum (&sums)[S.rows][kAcross], Cursor& at, Index lhs_where,
                                   Index rhs_where) {
    decltype(StepOp::load_rhs(nullptr, 0)) rhs[kAcross];
    if constexpr (kAnySize) {
      read_panel<Op, S>(rhs, at);
    } else {
      UKRT_UNROLL
      for (int j = 0; j < kAcross; ++j) {
        rhs[j] = StepOp::load_rhs(rhs_of(at, j), rhs_where);
        // GCC would rather load it again for each of a few rows.
        if constexpr (S.rows > 1 && S.rows < 4 && Op::kTurns == 0) rhs[j] = StepOp::settled(rhs[j]);
      }
    }
    UKRT_UNROLL
    for (int i = 0; i < S.rows; ++i) {
      const auto lhs = StepOp::load_lhs(at.lhs + i * at.lhs_fragment, at.lhs_row, lhs_where);
      UKRT_UNROLL
      for (int j = 0; j < kAcross; ++j) sums[i][j] = StepOp::mac(sums[i][j], lhs, rhs[j]);
    }
  }

  // Once for each cache line, so `turn` counts steps that are shorter than one.
  template <Index Bytes>
  static UKRT_INLINE void prefetch_rhs(const Byte* rhs, Index rhs_tile, int turn) {
    if (turn * Bytes % kCacheLine >= Bytes) return;
    each_of<S.tiles, ceil_div(Bytes, kCacheLine)>([&](int tile, int line) {
      __builtin_prefetch(rhs + tile * rhs_tile + line * kCacheLine + S.lookahead);
    });
  }

  // Adds one group of a block-scaled step.
  static UKRT_INLINE void add_group(Sums& sums, const Cursor& block, Index group) {
    constexpr Index kGroups = Op::kFormat.groups(), kShare = Op::kTileBytes / kGroups;
    if constexpr (S.lookahead > 0)
      prefetch_rhs<kShare>(block.rhs + group * kShare, block.rhs_tile, 0);
    Cursor at = block;
    at.lhs += group * (at.lhs_step >> floor_log2(kGroups));
    at.rhs += group * Op::kFormat.bits * Op::kPlaneBytes;
    const auto lhs_of = [&](int i) UKRT_ALWAYS { return at.lhs + i * at.lhs_fragment; };
    constexpr int kHalves = Op::kFormat.halves();
    UKRT_UNROLL
    for (int half = 0; half < kHalves; ++half) {
      // Or GCC keeps what both halves load, and spills their sums instead.
      if (kHalves > 1) at.lhs = opaque(at.lhs), at.rhs = opaque(at.rhs);
      typename Op::Sum exact[S.rows][kAcross];
      each([&](int i, int j) { exact[i][j] = Op::begin(lhs_of(i), at.lhs_row, half); });
      UKRT_UNROLL
      for (int turn = 0; turn < Op::kTurns; ++turn) {
        multiply<Op>(exact, at, half * Op::kTurns + turn, half * Op::kTurns + turn);
      }
      each_of<kAcross, S.rows>([&](int j, int i) {
        const auto by = Op::factors(block.rhs + j / kPerTile * at.rhs_tile,
                                    j % kPerTile * Op::kCols, group, half);
        sums[i][j] = Op::fold(sums[i][j], exact[i][j], lhs_of(i), at.lhs_row, half, by);
      });
    }
  }

  static UKRT_INLINE void add_block(Sums& sums, Cursor& at, const Job& job) {
    constexpr Index kGroups = Op::kFormat.groups();
    UKRT_NO_UNROLL
    for (Index group = 0; group < kGroups; ++group) {
      if (S.fetches && kGroups > 1 && job.fetch != nullptr) fetch_some(*job.fetch);
      add_group(sums, at, group);
    }
    at.lhs += at.lhs_step;
    at.rhs += at.rhs_step;
  }

  template <class StepOp>
  static UKRT_INLINE void step(Sums& sums, Cursor& at, int turn = 0) {
    if constexpr (S.lookahead > 0)
      prefetch_rhs<StepOp::kSteps * tile_bytes<Op, S>()>(at.rhs, at.rhs_tile, turn);
    multiply<StepOp>(sums, at, at.lhs_step, at.rhs_step);
    at.lhs += StepOp::kSteps * at.lhs_step;
    at.rhs += StepOp::kSteps * at.rhs_step;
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
  static UKRT_INLINE __attribute__((flatten)) void while_fetching(const Job& job, Index total,
                                                                  Run run) {
    if constexpr (!S.fetches) return run(total);
    static_assert(!S.fetches || Stretch % S.chains == 0);
    for (Index count = 0; total > 0; total -= count) {
      const bool fetching = job.fetch != nullptr && fetch_some(*job.fetch);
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
                                    const Job& job) {
    constexpr Index kSteps = Bulk::kSteps;
    if constexpr (Bulk::kStaged) {
      if constexpr (S.chains == 1 && S.rows * Op::kRows > 1) {
        if (Op::kRows > 1 || at.lhs_row == Op::kLhsBytes)
          return run_from_ring<Bulk>(sums, at, steps, job);
      }
      if constexpr (Op::kRows == 1) return run_from_chunks<Bulk>(sums, at, steps, job);
      return 0;
    } else {
      const Index count = steps / (kSteps * S.chains) * S.chains;
      run_steps<Bulk, false>(sums, at, count);
      return count * kSteps;
    }
  }

  template <class Bulk>
  static UKRT_INLINE Index run_from_ring(Sums (&sums)[S.chains], Cursor& at, Index steps,
                                         const Job& job) {
    using Ring = StagingRing<Bulk, S.rows * Op::kRows>;
    const Index total = steps / Ring::kSteps;
    if (total < Ring::kLead || at.lhs_step < 0) return 0;
    typename Ring::Buffer buffer;
    Ring ring(buffer, at.lhs, at.lhs_step, total);
    while_fetching<kStepsPerFetch>(job, total, [&](Index count) {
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
                                           const Job& job) {
    using Chunks = StagingChunks<Bulk, S.rows, (S.chains > 1)>;
    if (!Chunks::can_stage(at.lhs_row, at.lhs_step)) return 0;
    constexpr Index kSteps = Bulk::kSteps;
    constexpr Index kGranule = most(Chunks::kGranule, S.chains);
    const Index total = steps / (kSteps * kGranule) * kGranule;
    typename Chunks::Buffer buffer;
    for (Index left = total; left > 0; left -= Chunks::kChunk) {
      const Index count = least(left, Chunks::kChunk);
      const StagedRows rows = Chunks::fill(buffer, at.lhs, at.lhs_row, at.lhs_step, count);
      Cursor staged = {rows.data, rows.row, rows.row, rows.step, at.rhs, at.rhs_tile, at.rhs_step};
      while_fetching<kStepsPerFetch>(
          job, count, [&](Index some) { run_steps<Bulk, false>(sums, staged, some); });
      at.lhs += count * kSteps * at.lhs_step;
      at.rhs = staged.rhs;
    }
    return total * kSteps;
  }
};

}  // namespace
}  // namespace ukrt
