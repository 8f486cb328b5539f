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

template <class Op, int Rows>
class DotLoop {
  using Acc = typename Op::Acc;
  using Words = typename Op::Words;
  using Raw = typename Op::Rhs::Raw;
  using LhsRaw = typename Op::Lhs::Raw;

 public:
  // The columns of a block. Low strips need four to have enough sums.
  static constexpr int kWidth = Rows < kLowestEvenStrip ? 4 : Op::Simd::kRegisters / 8;

  static void run(const Job& job) {
    int32_t excess[Rows];
    if constexpr (Op::kOffset != 0)
      Op::template excess_of_rows<Rows>(job.lhs.data, job.lhs.row,
                                        job.k * job.lhs.step + job.k_rest, excess);
    // Where reading a large rhs is all the work, a block takes its columns from far apart. Each
    // then runs on into the next block's, as one long stream.
    const bool streams = Rows < kLowestEvenStrip && job.ahead != 0 && job.k >= kLongColumn;
    const Index blocks = job.n >> floor_log2(kWidth);
    for (Index block = 0; block < blocks; ++block) {
      run_block<kWidth>(job, streams ? block : block * kWidth, streams ? blocks : 1,
                        streams ? 0 : job.ahead, excess);
    }
    if (kWidth > 2 && (job.n & 2) != 0) run_block<2>(job, blocks * kWidth, 1, 0, excess);
    if ((job.n & 1) != 0) run_block<1>(job, job.n - 1, 1, 0, excess);
  }

 private:
  // Columns that are `spread` apart. Spare sums stay zero, so any width adds in the same order.
  template <int Columns>
  static UKRT_INLINE void run_block(const Job& job, Index first, Index spread, Index ahead,
                                    const int32_t* excess) {
    Acc sums[Rows][kWidth];
    each_of<Rows, kWidth>([&](int i, int j) { sums[i][j] = Acc{}; });
    multiply<Columns>(sums, job, job.rhs.data + first * job.rhs.tile, spread * job.rhs.tile, ahead);
    Acc totals[Rows];
    each_of<Rows, 1>([&](int i, int) {
      totals[i] = totals_of(sums[i]);
      if constexpr (Op::kOffset != 0) totals[i] = Op::less_excess(totals[i], excess[i]);
    });
    Byte* const out = job.out.data + first * job.out.across;
    const Index across = spread * job.out.across, out_row = job.out.row;
    const Byte* const bias = job.bias;
    const bool accumulate = job.accumulate;
    with_output_size<Op>(job, [&]<int Bytes>() UKRT_ALWAYS {
      const auto put = [&](int i, int j, Index lanes, Acc sum) UKRT_ALWAYS {
        Byte* const to = out + i * out_row + j * across;
        if (accumulate) sum = Op::add(sum, Op::template load_part<Bytes>(to, lanes));
        if (bias != nullptr)
          sum = Op::add(sum, Op::template load_part<4>(bias + 4 * (first + j * spread), lanes));
        Op::template store_part<Bytes>(to, lanes, sum);
      };
      if (Columns == 1 || (across == Bytes && spread == 1))
        return each_of<Rows, 1>([&](int i, int) { put(i, 0, Columns, totals[i]); });
      each_of<Rows, 1>([&](int i, int) {
        UKRT_NO_UNROLL
        for (int j = 0; j < Columns; ++j) put(i, j, 1, Acc{totals[i][j]});
      });
    });
  }

  template <int Columns>
  static UKRT_INLINE void multiply(Acc (&sums)[Rows][kWidth], const Job& job, const Byte* rhs,
                                   Index apart, Index ahead) {
    const Byte* lhs = job.lhs.data;
    const Index lhs_row = job.lhs.row, lhs_step = job.lhs.step, rhs_step = job.rhs.step;
    const auto step = [&](auto load_vector) UKRT_ALWAYS {
      Words columns[Columns];
      Words row;
      each_of<Rows, Columns>([&](int i, int j) {
        if (i == 0) __builtin_prefetch(opaque(rhs + ahead) + j * apart);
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
