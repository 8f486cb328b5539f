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
    Index columns[Width];  // offsets from a block's first
    UKRT_UNROLL
    for (int j = 0; j < Width; ++j) columns[j] = band.n > j ? j * band.b.apart : 0;
    for (Index first = 0; first < band.n; first += Width) {
      const Index count = least(Width, band.n - first);
      if (count < Width) {  // spare columns repeat the first
        UKRT_UNROLL
        for (int j = 1; j < Width; ++j) columns[j] = j < count ? columns[j] : 0;
      }
      Acc sums[Rows][Width];
      multiply(sums, band, band.b.first + first * band.b.apart, columns);
      with_output_form<Op>(band, [&]<class Form>(Form) {
        Byte* out = band.out + first * Form::kBytes;
        UKRT_UNROLL
        for (int i = 0; i < Rows; ++i) {
          out = opaque(i == 0 ? out : out + band.out_row);
          Acc total = less_row_offset<Op>(totals_of(sums[i]), band, i);
          if (band.accumulate) total = Op::add(total, Form::template load<true>(out, count));
          Form::template store<true>(out, count, total);
        }
      });
    }
  }

 private:
  // Here 16-bit floats widen as cheaply on the left as on the right.
  static UKRT_INLINE Words widen_lhs(Raw raw) {
    if constexpr (sizeof(Raw) == sizeof(Words))
      return raw;
    else
      return Op::Rhs::widen(raw);
  }

  static UKRT_INLINE void multiply(Acc (&sums)[Rows][Width], const Band& band, const Byte* b,
                                   const Index (&columns)[Width]) {
    each_of<Rows, Width>([&](int i, int j) { sums[i][j] = Acc{}; });
    const Byte* a = band.a;
    const Index a_row = band.a_row;
    const Index ahead = band.ahead;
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
