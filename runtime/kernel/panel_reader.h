// How a kernel of any size reads its rhs: from packed panels or from the rows of a plain matrix,
// up to its last column and no further. Its op is a word op (word_op.h) whose lhs is whole words.
#pragma once

#include "runtime/kernel/op.h"
#include "runtime/move/transpose.h"

namespace ukrt {
namespace {

template <class Op>
constexpr bool kWidens = Op::kRhsBytes < sizeof(typename Op::Words);

// Loads one step.
template <class Op, Shape S, int Vectors>
UKRT_INLINE void read_panel(typename Op::Words (&rhs)[Vectors], Cursor& at) {
  using Raw = typename Op::Rhs::Raw;
  constexpr int kElementBytes = sizeof(Raw) / Op::kLanes / S.depth;
  using Row = Vec<Chunk<kElementBytes>, Op::kLanes * S.depth>;
  // A load from each of a step's rows makes as many vectors.
  constexpr int kRows = S.plain ? S.depth : 1;
  constexpr int kLoads = ceil_div(Vectors, kRows);
  // A vector of a plain row may be wider than the whole panel.
  constexpr int kLoadBytes = sizeof(Row) * (S.ragged ? kRows : least(Vectors, kRows)) / kRows;
  constexpr int kPerTile = S.plain ? kLoads : Vectors / S.tiles;
  const Index last_bytes =
      at.columns * kElementBytes * S.depth / kRows - (kLoads - 1) * sizeof(Raw);
  UKRT_UNROLL
  for (int v = 0; v < kLoads; ++v) {
    Row rows[kRows];
    UKRT_UNROLL
    for (int r = 0; r < kRows; ++r) {
      const Byte* const from = at.rhs + r * (at.rhs_step >> floor_log2(kRows)) +
                               v / kPerTile * at.rhs_tile + v % kPerTile * sizeof(Raw);
      rows[r] = Row{};
      if (S.plain && r >= at.depth) continue;
      if (at.fetches && v * sizeof(Raw) % kCacheLine == 0) __builtin_prefetch(from + at.ahead);
      rows[r] = S.ragged && v == kLoads - 1
                    ? Op::Simd::template load_part<Row, true>(from, last_bytes)
                    : load_first<Row, kLoadBytes>(from);
    }
    if constexpr (kRows > 1) interleave_rows<Op>(rows);
    UKRT_UNROLL
    for (int r = 0; r < kRows; ++r) {
      const int j = v * kRows + r;
      if (j >= Vectors) continue;
      const auto raw = bits_as<Raw>(rows[r]);
      rhs[j] = S.rows > 1 ? Op::settled(Op::Rhs::widen(raw)) : Op::Rhs::widen(raw);
      if constexpr (S.packs && kWidens<Op>) store(at.pack_to + j * sizeof(*rhs), rhs[j]);
      if constexpr (S.packs && !kWidens<Op>) store(at.pack_to + j * sizeof(*rhs), raw);
    }
  }
  if (S.packs) at.pack_to += sizeof(rhs);
}

template <int Lanes, int Odd, int Vectors>
constexpr int unzipped(int i) {
  return Vectors == 1 ? 2 * i % Lanes + Odd : i / 4 * 4 + i % 2 * 2 + Odd + i % 4 / 2 * Lanes;
}

// A block one vector wide would load a word of lhs for each multiply-add. This loads two steps'
// words at once, and keeps the two chains of sums, which must be zero, zipped together meanwhile.
// If the columns fill only half of a vector, the zipped chains fit one.
template <class Op, Shape S, int Vectors>
UKRT_INLINE void run_pairs_of_steps(typename Op::Acc (&sums)[2][S.rows][1], Cursor& at,
                                    Index steps) {
  using Words = typename Op::Words;
  constexpr int kLanes = Op::kLanes;
  UKRT_NO_UNROLL
  for (Index pairs = steps >> 1; pairs > 0; --pairs, at.lhs += 8) {
    Words rhs[2][1];
    each_of<2, 1>([&](int step, int) {
      read_panel<Op, S>(rhs[step], at);
      at.rhs += at.rhs_step;
    });
    if constexpr (Vectors == 1)
      rhs[0][0] = shuffle<kLanes, zipped<kLanes, 0, 1>>(rhs[0][0], rhs[1][0]);
    else
      zip_in_groups(rhs[0][0], rhs[1][0]);
    // From two places, or the rows' offsets would take more registers than there are.
    const Byte *const upper = at.lhs, *const lower = opaque(upper + S.rows / 2 * at.lhs_row);
    each_of<S.rows, 1>([&](int i, int) {
      const Byte* const words =
          i < S.rows / 2 ? upper + i * at.lhs_row : lower + (i - S.rows / 2) * at.lhs_row;
      const auto lhs = splat<Words>(load<double>(words));
      each_of<Vectors, 1>(
          [&](int v, int) { sums[v][i][0] = Op::mac(sums[v][i][0], lhs, rhs[v][0]); });
    });
  }
  each_of<S.rows, 1>([&](int i, int) {
    const auto low = sums[0][i][0], high = sums[Vectors - 1][i][0];
    sums[0][i][0] = shuffle<kLanes, unzipped<kLanes, 0, Vectors>>(low, high);
    sums[1][i][0] = shuffle<kLanes, unzipped<kLanes, 1, Vectors>>(low, high);
  });
}

}  // namespace
}  // namespace ukrt
