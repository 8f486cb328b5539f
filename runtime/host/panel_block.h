// The band function for a b that is packed or row-major. Vectors lie along its rows.
#pragma once

#include "runtime/core/transpose.h"
#include "runtime/host/band_op.h"

namespace ukrt {
namespace {

enum class Source : uint8_t { kPacked, kPlain, kPacking };

// What the blocks of one band function share. A whole panel is `Width` vectors.
template <class Operation, int Depth, int Width, Source From>
struct PanelSetting {
  using Op = Operation;
  static constexpr int kDepth = Depth;
  static constexpr int kWidth = Width;
  static constexpr Source kFrom = From;
};

// Rows x Vectors sums. If Ragged, the last vector may be part of one.
template <class Setting, int Rows, int Vectors, bool Ragged>
class PanelBlock {
  using Op = typename Setting::Op;
  using Simd = typename Op::Simd;
  using Acc = typename Op::Acc;
  using Words = typename Op::Words;
  using Raw = typename Op::Rhs::Raw;
  using Sums = Acc[Rows][Vectors];
  static constexpr Index kDepth = Setting::kDepth;
  static constexpr Index kLanes = Op::kLanes;
  static constexpr Index kElement = sizeof(Raw) / kLanes / kDepth;  // of b, in bytes
  static constexpr bool kInterleaves = kDepth > 1 && Setting::kFrom != Source::kPacked;
  // Few sums cannot hide the instruction's latency, so they get two chains of alternate steps.
  static constexpr int kChains = Rows <= 2 || Vectors == 1 ? 2 : 1;
  // A block one vector wide would load a word for each multiply-add. It loads two steps' words at
  // once instead, and keeps both chains zipped together.
  static constexpr bool kPairsSteps = Vectors == 1 && Rows > 2;

  struct Place {
    const Byte* a;
    Index a_row;
    const Byte* b;
    Index b_apart, b_step, ahead;
    Byte* packed;
    Index columns;
    bool fetches = true;
  };

 public:
  static UKRT_INLINE void run(const Band& band, const Byte* b, Byte* packed, Byte* out,
                              Index columns) {
    Sums sums[kChains];
    each_of<Rows, kChains * Vectors>(
        [&](int i, int j) { sums[j / Vectors][i][j % Vectors] = Acc{}; });
    const Index last_lanes = columns - (Vectors - 1) * kLanes;
    if (band.accumulate) {
      each_output(band, out, [&]<class Form>(Form, int i, int j, const Byte* from) {
        sums[0][i][j] = is_part(j) ? Form::template load<true>(from, last_lanes)
                                   : Form::template load<false>(from, kLanes);
        if (kPairsSteps) zip_in_groups(sums[0][i][0], sums[kChains - 1][i][0]);
      });
    }

    Place at = {
        band.a,     band.a_row, b,      band.b.apart, Ragged ? band.b.last_step : band.b.step,
        band.ahead, packed,     columns};
    const auto steps = static_cast<uintptr_t>(band.k) / kDepth;
    // So few rows wait on their loads, and idle prefetches would take turns from those.
    constexpr bool kFewRows = Rows <= 2 && !Ragged;
    if (kFewRows && steps == kUnrolledSteps) {
      each_of<kUnrolledSteps / kChains, kChains>([&](int, int chain) {
        step(sums[chain], at, kDepth);
        at.b = opaque(at.b);
      });
    } else if (kFewRows && at.ahead == 0) {
      at.fetches = false;
      run_rounds(sums, at, steps / kChains);
    } else {
      run_rounds(sums, at, steps / kChains);
    }
    if (steps % kChains != 0) step(sums[0], at, kDepth);
    if (const Index rest = band.k & (kDepth - 1); rest != 0) step<true>(sums[0], at, rest);

    each_output(band, out, [&]<class Form>(Form, int i, int j, Byte* to) {
      const Acc sum = less_row_offset<Op>(
          kChains > 1 ? Op::add(sums[0][i][j], sums[kChains - 1][i][j]) : sums[0][i][j], band, i);
      is_part(j) ? Form::template store<true>(to, last_lanes, sum)
                 : Form::template store<false>(to, kLanes, sum);
    });
  }

 private:
  static constexpr bool is_part(int vector) { return Ragged && vector == Vectors - 1; }

  static UKRT_INLINE void run_rounds(Sums (&sums)[kChains], Place& at, uintptr_t rounds) {
    UKRT_NO_UNROLL
    for (; rounds > 0; --rounds) {
      if constexpr (kPairsSteps) {
        two_steps(sums, at);
      } else {
        UKRT_UNROLL
        for (Sums& chain : sums) step(chain, at, kDepth);
      }
    }
    if (kPairsSteps)
      each_of<Rows, 1>([&](int i, int) { unzip(sums[0][i][0], sums[kChains - 1][i][0]); });
  }

  template <class Visit>
  static UKRT_INLINE __attribute__((flatten)) void each_output(const Band& band, Byte* out,
                                                               Visit visit) {
    const Index row = band.out_row;
    with_output_form<Op>(band, [&](auto form) {
      each_of<Rows, Vectors>([&](int i, int j) {
        if (j == 0) out = opaque(i == 0 ? out : out + row);
        visit(form, i, j, out + j * kLanes * form.kBytes);
      });
    });
  }

  // One step of b, of which only the first `depth` rows exist.
  static UKRT_INLINE void load_step(Raw (&step)[Vectors], Place& at, Index depth) {
    constexpr int kRows = kInterleaves ? kDepth : 1;
    constexpr int kLoads = ceil_div(Vectors, kRows);
    const Index last_bytes = at.columns * kElement * kDepth / kRows - (kLoads - 1) * sizeof(Raw);
    UKRT_UNROLL
    for (int v = 0; v < kLoads; ++v) {
      using Row = Vec<Chunk<kElement>, kLanes * kDepth>;
      Row rows[kRows];
      UKRT_UNROLL
      for (int r = 0; r < kRows; ++r) {
        const Byte* const from = at.b + r * at.b_step + v / Setting::kWidth * at.b_apart +
                                 v % Setting::kWidth * sizeof(Raw);
        rows[r] = Row{};
        if (r >= depth) continue;
        if (at.fetches && v * sizeof(Raw) % kCacheLine == 0) __builtin_prefetch(from + at.ahead);
        rows[r] = Ragged && v == kLoads - 1 ? Simd::template load_part<Row>(from, last_bytes)
                                            : load<Row>(from);
      }
      if constexpr (kInterleaves) interleave_rows<Simd>(rows);
      UKRT_UNROLL
      for (int r = 0; r < kRows; ++r) {
        if (v * kRows + r < Vectors) step[v * kRows + r] = bits_as<Raw>(rows[r]);
      }
    }
    at.b += kRows * at.b_step;
  }

  static UKRT_INLINE void next_rhs(Words (&rhs)[Vectors], Place& at, Index depth) {
    Raw raw[Vectors];
    load_step(raw, at, kInterleaves ? depth : kDepth);
    UKRT_UNROLL
    for (int j = 0; j < Vectors; ++j) {
      if (Setting::kFrom == Source::kPacking) store(at.packed + j * sizeof(Raw), raw[j]);
      rhs[j] = Op::Rhs::widen(raw[j]);
      if (Rows > 1) rhs[j] = Simd::settled(rhs[j]);
    }
    if (Setting::kFrom == Source::kPacking) at.packed += Vectors * sizeof(Raw);
  }

  template <int Odd>
  static constexpr int unzipped(int i) {
    return i / 4 * 4 + i % 2 * 2 + Odd + i % 4 / 2 * kLanes;
  }

  static UKRT_INLINE void unzip(Acc& a, Acc& b) {
    const Acc even = shuffle<kLanes, unzipped<0>>(a, b);
    b = shuffle<kLanes, unzipped<1>>(a, b);
    a = even;
  }

  static UKRT_INLINE void two_steps(Sums (&sums)[kChains], Place& at) {
    Words rhs[2][1];
    next_rhs(rhs[0], at, kDepth);
    next_rhs(rhs[1], at, kDepth);
    zip_in_groups(rhs[0][0], rhs[1][0]);
    each_of<Rows, 1>([&](int i, int) {
      const auto lhs = splat<Words>(load<double>(at.a + i * at.a_row));
      sums[0][i][0] = Op::mac(sums[0][i][0], lhs, rhs[0][0]);
      sums[1][i][0] = Op::mac(sums[1][i][0], lhs, rhs[1][0]);
    });
    at.a += 8;
  }

  template <bool Partial = false>
  static UKRT_INLINE void step(Sums& sums, Place& at, Index depth) {
    Words rhs[Vectors];
    next_rhs(rhs, at, depth);
    UKRT_UNROLL
    for (int i = 0; i < Rows; ++i) {
      const Byte* const word = at.a + i * at.a_row;
      Words lhs;
      if constexpr (Partial && kDepth > 1)
        lhs = splat<Words>(Simd::template load_part<Vec<uint32_t, 4>>(word, depth * kElement)[0]);
      else
        lhs = Op::load_lhs(word, 0, 0);
      UKRT_UNROLL
      for (int j = 0; j < Vectors; ++j) sums[i][j] = Op::mac(sums[i][j], lhs, rhs[j]);
    }
    at.a += 4;
  }
};

// Not inlined: GCC would move the K loop's pointers in and out of vector registers.
template <class Setting, int Rows, int Vectors>
__attribute__((noinline)) void run_part_panel(const Band& band, Byte* packed, Byte* out,
                                              Index columns) {
  PanelBlock<Setting, Rows, Vectors, true>::run(band, band.b.last, packed, out, columns);
}

template <class Setting, int Rows, int Vectors = 1>
UKRT_INLINE void run_last_panel(const Band& band, Byte* packed, Byte* out, Index columns) {
  if constexpr (Vectors < Setting::kWidth) {
    if (columns > Vectors * Setting::Op::kLanes)
      return run_last_panel<Setting, Rows, Vectors + 1>(band, packed, out, columns);
  }
  run_part_panel<Setting, Rows, Vectors>(band, packed, out, columns);
}

template <class Setting, int Rows>
void run_panels(const Band& band) {
  using Op = typename Setting::Op;
  constexpr Index kColumns = Setting::kWidth * Op::kLanes;
  find_row_offsets<Op, Rows>(band);
  const Byte* b = band.b.first;
  Byte* packed = band.packed;
  Byte* out = band.out;
  Index columns = band.n;
  const auto run_whole = [&]<int Count>() __attribute__((always_inline)) {
    for (; columns >= Count * kColumns; columns -= Count * kColumns) {
      PanelBlock<Setting, Rows, Count * Setting::kWidth, false>::run(band, b, packed, out, 0);
      b += Count * band.b.apart;
      if (Setting::kFrom == Source::kPacking)
        packed += ceil_div(band.k, Setting::kDepth) * Setting::kWidth * Op::kRhsBytes;
      out += Count * kColumns * (band.narrow_out ? 2 : 4);
    }
  };
  // One row of a narrow panel has too few sums even with two chains.
  if constexpr (Rows == 1 && Setting::kWidth < 4) run_whole.template operator()<2>();
  run_whole.template operator()<1>();
  if (columns > 0) run_last_panel<Setting, Rows>(band, packed, out, columns);
}

}  // namespace
}  // namespace ukrt
