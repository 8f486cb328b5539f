// The K loop for an rhs whose columns are contiguous. Vectors lie along K, and their lanes are
// added at the end, so the rhs needs no transpose and a narrow one wastes no lanes. A tile is one
// column by one vector. Its op is a word op (word_op.h).
#pragma once

#include "runtime/kernel/tier.h"
#include "runtime/kernel/word_op.h"

namespace ukrt {
namespace {

// From this many steps a column is a long run, which is worth streaming and aligning.
constexpr Index kLongColumn = 16;

template <class Op>
using FourSums = decltype(shuffle<4, counting_from<0>>(Op::zero(), Op::zero()));

// Stores a block's totals one at a time, for outputs that are narrow or not adjacent.
template <class Op>
__attribute__((noinline)) void store_apart(const Job& job, const FourSums<Op>* totals, int rows,
                                           Index first, int columns, Index spread) {
  with_output_size<Op>(job, [&]<int Bytes>() UKRT_ALWAYS {
    for (int i = 0; i < rows; ++i) {
      for (Index j = 0, column = first; j < columns; j = opaque(j + 1), column += spread) {
        Byte* const to = job.out.data + i * job.out.row + column * job.out.across;
        Op::template store_part<Bytes>(
            to, 1,
            with_addends<Op, Bytes>(typename Op::Acc{totals[i][j]}, job.accumulate, to, job.bias,
                                    column, 1));
      }
    }
  });
}

template <class Op, int Rows>
class DotLoop {
  using Acc = typename Op::Acc;
  using Four = FourSums<Op>;
  using Words = typename Op::Words;
  using Raw = typename Op::Rhs::Raw;
  using LhsRaw = typename Op::Lhs::Raw;

 public:
  // The columns of a block. Low strips need four to have enough sums.
  static constexpr int kWidth = Rows < kLowestEvenStrip ? 4 : Op::Simd::kRegisters / 8;

  static void run(const Job& given) {
    const Job job = given;  // or each store of output would make it stale
    int32_t excess[Rows];
    if constexpr (Op::kOffset != 0)
      Op::template excess_of_rows<Rows>(job.lhs.data, job.lhs.row,
                                        job.k * job.lhs.step + job.k_rest, excess);
    // Where reading a large rhs is all the work, a block takes its columns from far apart. Each
    // then runs on into the next block's, as one long stream.
    const bool streams = Rows < kLowestEvenStrip && job.ahead != 0 && job.k >= kLongColumn;
    const Index blocks = job.n >> floor_log2(kWidth);
    const Index spread = streams ? blocks : 1, ahead = streams ? 0 : job.ahead;
    const Index stride = streams ? 1 : kWidth;
    for (Index first = 0; first < blocks * stride; first += stride)
      run_block<kWidth>(job, given, first, spread, ahead, excess);
    if (kWidth > 2 && (job.n & 2) != 0) run_block<2>(job, given, blocks * kWidth, 1, 0, excess);
    if ((job.n & 1) != 0) run_block<1>(job, given, job.n - 1, 1, 0, excess);
  }

 private:
  // Columns that are `spread` apart. Spare sums stay zero, so any width adds in the same order.
  template <int Columns>
  static UKRT_INLINE void run_block(const Job& job, const Job& given, Index first, Index spread,
                                    Index ahead, const int32_t* excess) {
    Acc sums[Rows][kWidth];
    each_of<Rows, kWidth>([&](int i, int j) { sums[i][j] = Acc{}; });
    // Each of the first few blocks fetches one row of the next strip.
    const Index next_row = job.lhs_ahead != 0 && first < Rows * kWidth
                               ? job.lhs_ahead + first / kWidth * job.lhs.row
                               : 0;
    multiply<Columns>(sums, job, job.rhs.data + first * job.rhs.tile, spread * job.rhs.tile, ahead,
                      next_row);
    Four totals[Rows];
    each_of<Rows, 1>([&](int i, int) {
      Acc total = totals_of(sums[i]);
      if constexpr (Op::kOffset != 0) total = Op::less_excess(total, excess[i]);
      totals[i] = shuffle<4, counting_from<0>>(total, total);
    });
    if (job.narrow_out || (Columns > 1 && spread * job.out.across != 4)) [[unlikely]] {
      Four copy[Rows];
      each_of<Rows, 1>([&](int i, int) { copy[i] = totals[i]; });
      return store_apart<Op>(given, copy, opaque(Rows), first, opaque(Columns), spread);
    }
    Byte* to = job.out.data + first * job.out.across;
    each_of<Rows, 1>([&](int i, int) {
      if (job.accumulate) totals[i] += load_first<Four, 4 * Columns>(to);
      if (job.bias != nullptr) totals[i] += load_first<Four, 4 * Columns>(job.bias + 4 * first);
      __builtin_memcpy(to, &totals[i], 4 * Columns);
      to = opaque(to + job.out.row);
    });
  }

  template <int Columns>
  static UKRT_INLINE void multiply(Acc (&sums)[Rows][kWidth], const Job& job, const Byte* rhs,
                                   Index apart, Index ahead, Index next_row) {
    const Byte* lhs = job.lhs.data;
    const Index lhs_row = job.lhs.row, lhs_step = job.lhs.step, rhs_step = job.rhs.step;
    const auto step = [&](auto load_vector) UKRT_ALWAYS {
      Words columns[Columns];
      Words row;
      // Idle prefetches would take turns from the loads. Opaque, or the loop is compiled twice.
      ahead = opaque(ahead);
      if (ahead != 0)
        each_of<Columns, 1>(
            [&](int j, int) { __builtin_prefetch(opaque(rhs + ahead) + j * apart); });
      if (Rows == kPanelRows) __builtin_prefetch(lhs + next_row, 0, 2);
      each_of<Rows, Columns>([&](int i, int j) {
        if (i == 0) columns[j] = Op::settled(Op::Rhs::widen(load_vector(rhs + j * apart, Raw{})));
        if (j == 0) row = Op::settled(Op::Lhs::widen(load_vector(lhs + i * lhs_row, LhsRaw{})));
        sums[i][j] = Op::mac(sums[i][j], row, columns[j]);
      });
      lhs = opaque(lhs + lhs_step);
      rhs = opaque(rhs + rhs_step);
    };
    Index steps = job.k;
    Index rest = job.k_rest;
    if constexpr (Rows < kLowestEvenStrip && sizeof(Raw) == kCacheLine) {
      // Begins before the rhs, so that no load of it straddles cache lines. That turns the lanes
      // round by whole groups of four, which totals_of does not notice.
      const auto skip = static_cast<Index>(reinterpret_cast<uintptr_t>(rhs) % kCacheLine);
      if (skip != 0 && skip % 16 == 0 && apart % kCacheLine == 0 && steps >= kLongColumn &&
          lhs_step == kCacheLine && rhs_step == kCacheLine) {
        lhs -= skip;
        rhs -= skip;
        step([&](const Byte* from, Raw) { return Op::Simd::template load_from<Raw>(from, skip); });
        steps += (rest + skip) / kCacheLine - 1;
        rest = (rest + skip) % kCacheLine;
      }
    }
    UKRT_NO_UNROLL
    for (; steps > 0; --steps) step([]<class V>(const Byte* from, V) { return load<V>(from); });
    if (rest == 0) return;
    step([&]<class V>(const Byte* from, V) {
      return Op::Simd::template load_part<V>(from, rest * Index{sizeof(V)} / Index{sizeof(LhsRaw)});
    });
  }
};

template <class Op, int... Rows>
consteval Kernels<1> dot_kernel(Type type) {
  Kernels<1> row =
      kernel_row(type, traits_of(type).lhs, 1, Op::kRhsBytes * 8 / traits_of(type).rhs_bits,
                 Strip{DotLoop<Op, Rows>::run, nullptr, Rows, DotLoop<Op, Rows>::kWidth, false}...);
  row.at->layout = Layout::kColumns;
  row.at->lanes = 1;
  return row;
}

// For mmt4d: a few rows times a column-major rhs, or a matrix times a few columns.
template <class Simd>
consteval auto float_dot_tiles() {
  return join(
      dot_kernel<F32Op<Simd>, 1, 2, 4>(Type::kF32),
      also_for(Type::kF16ToF16, dot_kernel<PlainHalfOp<Simd, F16>, 1, 2, 4>(Type::kF16)),
      also_for(Type::kBf16ToBf16, dot_kernel<PlainHalfOp<Simd, Bf16>, 1, 2, 4>(Type::kBf16)));
}

}  // namespace
}  // namespace ukrt
