// The band function for a b whose columns are contiguous. Vectors lie along k, and their lanes are
// added at the end, so b needs no transpose and a narrow one wastes no lanes.
#pragma once

#include "runtime/host/band_op.h"

namespace ukrt {
namespace {

template <class Op, int Depth, int Width, int Rows>
class DotBand {
  using Simd = typename Op::Simd;
  using Acc = typename Op::Acc;
  using Words = typename Op::Words;
  using Raw = typename Op::Rhs::Raw;
  static constexpr Index kAtOnce = Op::kLanes * Depth;

 public:
  static void run(const Band& band) {
    find_row_offsets<Op, Rows>(band);
    Index first = 0;
    // Where reading a large b is all the work, a block takes its columns from far apart. Each then
    // runs on into the next block's, as one long stream.
    if (Rows <= 2 && band.ahead != 0 && band.k >= 16 * kAtOnce) {
      const Index spread = band.n / Width;
      for (; first < spread; ++first) run_block<true>(band, first, spread, Width);
      first *= Width;
    }
    for (; first < band.n; first += Width)
      run_block<false>(band, first, 1, least(Width, band.n - first));
  }

 private:
  // `count` columns that are `spread` apart.
  template <bool Spread>
  static UKRT_INLINE void run_block(const Band& band, Index first, Index spread, Index count) {
    Index columns[Width];  // spare ones repeat the first
    UKRT_UNROLL
    for (int j = 0; j < Width; ++j) columns[j] = j < count ? j * spread * band.b.apart : 0;
    Acc sums[Rows][Width];
    multiply(sums, band, band.b.first + first * band.b.apart, columns, Spread ? 0 : band.ahead);
    with_output_form<Op>(band, [&]<class Form>(Form) {
      Byte* out = band.out + first * Form::kBytes;
      UKRT_UNROLL
      for (int i = 0; i < Rows; ++i) {
        out = opaque(i == 0 ? out : out + band.out_row);
        const Acc totals = less_row_offset<Op>(totals_of(sums[i]), band, i);
        for (int j = 0; j < (Spread ? Width : 1); ++j) {
          Byte* const to = out + j * spread * Form::kBytes;
          const Index lanes = Spread ? 1 : count;
          Acc sum = Spread ? Acc{totals[j]} : totals;
          if (band.accumulate) sum = Op::add(sum, Form::template load<true>(to, lanes));
          Form::template store<true>(to, lanes, sum);
        }
      }
    });
  }

  // Here 16-bit floats widen as cheaply on the left as on the right.
  static UKRT_INLINE Words widen_lhs(Raw raw) {
    if constexpr (sizeof(Raw) == sizeof(Words))
      return raw;
    else
      return Op::Rhs::widen(raw);
  }

  static UKRT_INLINE void multiply(Acc (&sums)[Rows][Width], const Band& band, const Byte* b,
                                   const Index (&columns)[Width], Index ahead) {
    each_of<Rows, Width>([&](int i, int j) { sums[i][j] = Acc{}; });
    const Byte* a = band.a;
    const Index a_row = band.a_row;
    const auto step = [&](auto load_vector) __attribute__((always_inline)) {
      Words rhs[Width];
      Words lhs;
      each_of<Rows, Width>([&](int i, int j) {
        if (i == 0) __builtin_prefetch(opaque(b + ahead) + columns[j]);
        if (i == 0) rhs[j] = Simd::settled(Op::Rhs::widen(load_vector(b + columns[j])));
        if (j == 0) lhs = Simd::settled(widen_lhs(load_vector(a + i * a_row)));
        sums[i][j] = Op::mac(sums[i][j], lhs, rhs[j]);
      });
    };
    Index left = band.k;
    if constexpr (Rows <= 2 && sizeof(Raw) == kCacheLine) {
      // Begins before b, so that no load of it straddles cache lines. That turns the lanes round by
      // whole groups of four, which totals_of does not notice.
      const Index skip = static_cast<Index>(reinterpret_cast<uintptr_t>(b) % kCacheLine);
      if (skip != 0 && skip % 16 == 0 && band.b.apart % kCacheLine == 0 && left >= 16 * kAtOnce) {
        a -= skip;
        b -= skip;
        step([&](const Byte* from) { return Simd::template load_from<Raw>(from, skip); });
        a += sizeof(Raw);
        b += sizeof(Raw);
        left -= kAtOnce - skip / (kCacheLine / kAtOnce);
      }
    }
    UKRT_NO_UNROLL
    for (; left >= kAtOnce; left -= kAtOnce) {
      step([](const Byte* from) { return load<Raw>(from); });
      a = opaque(a + sizeof(Raw));
      b = opaque(b + sizeof(Raw));
    }
    if (left == 0) return;
    step([&](const Byte* from) {
      return Simd::template load_part<Raw>(from, left * (sizeof(Raw) / kAtOnce));
    });
  }
};

}  // namespace
}  // namespace ukrt
