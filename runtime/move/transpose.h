// One transpose template, for any element size, shape and vector width.
#pragma once

#include "runtime/move/runs.h"

namespace ukrt {
namespace {

// Elements are Span lanes long.
template <int Lanes, int Half, int Span>
constexpr int zipped(int i) {
  return Half * Lanes / 2 + i / Span / 2 * Span + i % Span + i / Span % 2 * Lanes;
}

template <int Rows, int Cols>
constexpr int transposed(int i) {
  return i % Rows * Cols + i / Rows;
}

template <int Rows>
constexpr int transposed_by_16(int i) {
  return i / 16 * 16 + transposed<Rows, 16 / Rows>(i % 16);
}

// The same as zip_in_groups, for Count vectors.
template <class Vectors, class V, int Count>
UKRT_INLINE void zip_all_in_groups(V (&rows)[Count]) {
  UKRT_UNROLL
  for (int round = 1; round < Count; round *= 2) {
    V next[Count];
    UKRT_UNROLL
    for (int i = 0; i < Count / 2; ++i) {
      next[2 * i] = rows[i];
      next[2 * i + 1] = rows[i + Count / 2];
      zip_in_groups(next[2 * i], next[2 * i + 1]);
    }
    UKRT_UNROLL
    for (int i = 0; i < Count; ++i) rows[i] = Vectors::settled(next[i]);
  }
}

// Transposes Count rows of one vector each. Wide vectors shuffle small elements cheaply only within
// each 16 bytes, so those first get the elements that will end up in them.
template <class Vectors, class V, int Count>
UKRT_INLINE void interleave_rows(V (&rows)[Count]) {
  constexpr int kGroups = sizeof(V) / 16;
  using Pieces = Vec<Chunk<16 / Count>, kGroups * Count>;
  UKRT_UNROLL
  for (V& row : rows) {
    const auto pieces = bits_as<Pieces>(row);
    row = Vectors::settled(
        bits_as<V>(shuffle<kGroups * Count, transposed<Count, kGroups>>(pieces, pieces)));
  }
  zip_all_in_groups<Vectors>(rows);
}

// Transposes a matrix that fills Count vectors. Zipping its two halves together moves the top bit
// of each element's index to the bottom, so log2(Rows) rounds swap row with column.
template <class Vectors, int Rows, int Cols, int Span = 1, class V, int Count>
UKRT_INLINE void transpose_vectors(V (&matrix)[Count]) {
  constexpr int kLanes = kLanesOf<V>;
  if constexpr (Count == 1 && sizeof(V) > 16 && sizeof(matrix[0][0]) == 1) {
    // Each 16 bytes first get their columns of every row, and then are transposed in place.
    using Groups = Vec<Chunk<16 / Rows>, kLanes * Rows / 16>;
    const auto groups = bits_as<Groups>(Vectors::settled(matrix[0]));
    const V gathered = Vectors::settled(
        bits_as<V>(shuffle<kLanesOf<Groups>, transposed<Rows, kLanes / 16>>(groups, groups)));
    matrix[0] = shuffle<kLanes, transposed_by_16<Rows>>(gathered, gathered);
  } else if constexpr (Count == 1) {
    matrix[0] = shuffle<kLanes, transposed<Rows, Cols>>(matrix[0], matrix[0]);
  } else {
    constexpr int kRounds = floor_log2(Rows);
    UKRT_UNROLL
    for (int round = 0; round < kRounds; ++round) {
      V next[Count];
      UKRT_UNROLL
      for (int i = 0; i < Count / 2; ++i) {
        next[2 * i] = shuffle<kLanes, zipped<kLanes, 0, Span>>(matrix[i], matrix[i + Count / 2]);
        next[2 * i + 1] =
            shuffle<kLanes, zipped<kLanes, 1, Span>>(matrix[i], matrix[i + Count / 2]);
      }
      UKRT_UNROLL
      for (int i = 0; i < Count; ++i) matrix[i] = next[i];
    }
  }
}

template <class Vectors, int Width, int Unit, int Rows, int Cols>
void transpose_blocks(const Move& move) {
  constexpr int kBytes = least(Width, Index{Rows} * Cols * Unit);
  constexpr int kCount = Rows * Cols * Unit / kBytes;
  constexpr int kFromRow = Cols * Unit;
  constexpr int kToRow = Rows * Unit;
  using V = Vec<Chunk<Unit>, kBytes / Unit>;
  const Index from_row = kFromRow < Movers::kShortestFromRow ? kFromRow : move.from_row;
  const Index to_row = kToRow < Movers::kShortestToRow ? kToRow : move.to_row;
  const bool streams = move.streams && (kToRow == kBytes || to_row == kToRow) &&
                       kBytes / kToRow * to_row % kCacheLine == 0;
  // Over eight pages at once are too many for the hardware to run ahead in.
  const bool fetches = Rows >= 8 && kFromRow >= 32 && from_row > kPageBytes &&
                       (Rows > 8 || move.inner.from > from_row);
  for_each_block(move, [&](const Byte* from, Byte* to) {
    if (fetches) {
      UKRT_NO_UNROLL
      for (Index row = 0; row < Rows; ++row)
        __builtin_prefetch(from + row * from_row + 4 * kCacheLine);
    }
    V matrix[kCount];
    UKRT_UNROLL
    for (int i = 0; i < kCount; ++i, from = opaque(from + kBytes / kFromRow * from_row)) {
      matrix[i] = load_pieces<V, kFromRow>(from, from_row);
    }
    transpose_vectors<Vectors, Rows, Cols>(matrix);
    const auto each = [&](auto write) UKRT_ALWAYS {
      UKRT_UNROLL
      for (int i = 0; i < kCount; ++i, to = opaque(to + kBytes / kToRow * to_row)) write(matrix[i]);
    };
    if (kStreams<Vectors, V> && streams)
      each([&](V v) { stream<Vectors>(to, v); });
    else if (kToRow == kBytes || to_row == kToRow)
      each([&](V v) { store(to, v); });
    else
      each([&](V v) { scatter_pieces<most(kToRow, Movers::kShortestToRow)>(to, to_row, v); });
  });
}

// The blocks worth having fill at most 16 vectors, with no row longer than one. Wide vectors have
// no cheap shuffle of single bytes across their length, so those mostly get 16 bytes at a time.
template <class Vectors, int Unit, int Rows, int Cols>
consteval MoveFunction transpose_function() {
  constexpr int kBytes = Rows * Cols * Unit;
  constexpr bool kIsOneVector = Rows <= 4 && Cols <= 16 && kBytes <= Vectors::kWidth;
  constexpr int kWidth = Unit == 1 && !kIsOneVector ? 16 : Vectors::kWidth;
  constexpr Index kLongestRow = most(Rows, Cols) * Unit;
  constexpr bool kRowsFit =
      kLongestRow <= kWidth && kBytes <= 16 * kWidth && kLongestRow >= Movers::kShortestFromRow;
  if constexpr (Rows > 1 && Cols > 1 && kBytes >= 16 && (kRowsFit || kBytes == 16))
    return transpose_blocks<Vectors, kWidth, Unit, Rows, Cols>;
  return nullptr;
}

}  // namespace
}  // namespace ukrt
