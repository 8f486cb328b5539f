// One transpose template, and the copies and fills that go with it, for any vector width.
#pragma once

#include "runtime/core/movers.h"
#include "runtime/core/vector.h"

namespace ukrt {
namespace {

// A tier's `Vectors` is this, or adds stream(to, vector) and end_streaming for whole cache lines.
template <int Width>
struct PlainVectors {
  static constexpr int kWidth = Width;
  static constexpr void (*end_streaming)() = nullptr;
};

template <class Vectors, class V>
constexpr bool kStreams =
    sizeof(V) == kCacheLine && requires(Byte* to, V v) { Vectors::stream(to, v); };

template <class Vectors, class V>
UKRT_INLINE void stream(Byte* to, V value) {
  if constexpr (kStreams<Vectors, V>) Vectors::stream(to, value);
}

// Blocks of an instruction or two are taken several at a time.
template <int AtOnce = 1, class Block>
UKRT_INLINE __attribute__((flatten)) void for_each_block(const Move& move, Block block) {
  const Loop inner = move.inner;
  const Loop outer = move.outer;
  const Byte* const first_from = move.from;
  Byte* const first_to = move.to;
  for (Index o = 0; o < outer.count; ++o) {
    const Byte* from = first_from + o * outer.from;
    Byte* to = first_to + o * outer.to;
    const auto next = [&] {
      block(from, to);
      from = opaque(from + inner.from);
      to = opaque(to + inner.to);
    };
    Index left = inner.count;
    for (; AtOnce > 1 && left >= AtOnce; left -= AtOnce) {
      UKRT_UNROLL
      for (int i = 0; i < AtOnce; ++i) next();
    }
    UKRT_NO_UNROLL
    for (; left > 0; --left) next();
  }
}

template <int Lanes, int Half>
constexpr int zipped(int i) {
  return Half * Lanes / 2 + i / 2 + i % 2 * Lanes;
}

template <int Rows, int Cols>
constexpr int transposed(int i) {
  return i % Rows * Cols + i / Rows;
}

template <int Rows>
constexpr int transposed_by_16(int i) {
  return i / 16 * 16 + transposed<Rows, 16 / Rows>(i % 16);
}

// Transposes a matrix that fills Count vectors. Zipping its two halves together moves the top bit
// of each element's index to the bottom, so log2(Rows) rounds swap row with column.
template <int Rows, int Cols, class V, int Count>
UKRT_INLINE void transpose_vectors(V (&matrix)[Count]) {
  constexpr int kLanes = kLanesOf<V>;
  if constexpr (Count == 1 && sizeof(V) > 16 && sizeof(matrix[0][0]) == 1) {
    // Each 16 bytes first get their columns of every row, and then are transposed in place.
    using Groups = Vec<Chunk<16 / Rows>, kLanes * Rows / 16>;
    const auto groups = bits_as<Groups>(matrix[0]);
    const V gathered =
        bits_as<V>(shuffle<kLanesOf<Groups>, transposed<Rows, kLanes / 16>>(groups, groups));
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
        next[2 * i] = shuffle<kLanes, zipped<kLanes, 0>>(matrix[i], matrix[i + Count / 2]);
        next[2 * i + 1] = shuffle<kLanes, zipped<kLanes, 1>>(matrix[i], matrix[i + Count / 2]);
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
  for_each_block(move, [&](const Byte* from, Byte* to) {
    V matrix[kCount];
    UKRT_UNROLL
    for (int i = 0; i < kCount; ++i, from = opaque(from + kBytes / kFromRow * from_row)) {
      matrix[i] = load_pieces<V, kFromRow>(from, from_row);
    }
    transpose_vectors<Rows, Cols>(matrix);
    const auto each = [&](auto write) __attribute__((always_inline)) {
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

template <int Width, int Bytes>
UKRT_INLINE void copy_bytes(const Byte* from, Byte* to) {
  constexpr int kPiece = least(Width, Bytes);
  UKRT_UNROLL
  for (int at = 0; at < Bytes; at += kPiece) store(to + at, load<Chunk<kPiece>>(from + at));
}

// Each block is Count runs, from_row apart, that become one.
template <class Vectors, int Bytes, int Count = 1>
void copy_runs(const Move& move) {
  constexpr int kWidth = least(Vectors::kWidth, Index{Bytes} * Count);
  using V = Chunk<kWidth>;
  const Index from_row = move.from_row;
  const auto copy = [&](auto write) {
    for_each_block<4>(move, [&](const Byte* from, Byte* to) {
      UKRT_UNROLL
      for (int at = 0; at < Bytes * Count; at += kWidth) {
        write(to + at, gather_pieces<V, least(Bytes, kWidth)>(
                           from + at / Bytes * from_row + at % Bytes, from_row));
      }
    });
  };
  if (kStreams<Vectors, V> && move.streams)
    return copy([](Byte* to, V v) { stream<Vectors>(to, v); });
  copy([](Byte* to, V v) { store(to, v); });
}

// Calls write(offset) to cover `bytes` >= Step bytes. All but the first and last are aligned.
template <Index Step, class Write>
UKRT_INLINE __attribute__((flatten)) void cover_run(const Byte* to, Index bytes, Index granule,
                                                    Write write) {
  write(0);
  const auto misalignment = static_cast<Index>(reinterpret_cast<uintptr_t>(to) % Step);
  Index at = Step - (misalignment & -granule);
  for (; at + 4 * Step < bytes; at = opaque(at + 4 * Step)) {
    UKRT_UNROLL
    for (int i = 0; i < 4; ++i) write(at + i * Step);
  }
  for (; at + Step < bytes; at = opaque(at + Step)) write(at);
  write(bytes - Step);
}

template <int Width>
void copy_long_runs(const Move& move) {
  const Index bytes = move.from_row;
  for_each_block(move, [&](const Byte* from, Byte* to) {
    cover_run<kCacheLine>(to, bytes, 1,
                          [&](Index at) { copy_bytes<Width, kCacheLine>(from + at, to + at); });
  });
}

template <int Unit>
void compact_rows(const Move& move) {
  using V = Chunk<16>;
  constexpr Index kLanes = sizeof(V) / Unit;
  const Loop inner = move.inner;
  for_each_block(
      {move.from, move.to, 0, 0, move.outer, {1, 0, 0}}, [&](const Byte* from, Byte* to) {
        Index i = 0;
        for (; i + kLanes <= inner.count; i += kLanes) {
          store(to + i * Unit, gather_pieces<V, Unit>(from + i * inner.from, inner.from));
        }
        for (; i < inner.count; ++i)
          copy_bytes<Unit, Unit>(from + i * inner.from, opaque(to + i * Unit));
      });
}

template <class Vectors, int Width = Vectors::kWidth>
void fill_runs(const Move& move, uint32_t pattern) {
  const Index bytes = move.to_row;
  if constexpr (Width > 1) {
    if (bytes < Width) return fill_runs<Vectors, Width / 2>(move, pattern);
  }
  Chunk<Width> value{};
  if constexpr (Width > 4)
    value = splat<Chunk<Width>>(pattern);
  else
    value = static_cast<Chunk<Width>>(pattern);
  if (kStreams<Vectors, Chunk<Width>> && move.streams && bytes % Width == 0) {
    return for_each_block(move, [&](const Byte*, Byte* to) {
      for (Index at = 0; at < bytes; at += Width) stream<Vectors>(to + at, value);
    });
  }
  if (bytes == Width) return for_each_block(move, [&](const Byte*, Byte* to) { store(to, value); });
  for_each_block(move, [&](const Byte*, Byte* to) {
    cover_run<Width>(to, bytes, 4, [&](Index at) { store(to + at, value); });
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

template <class Vectors, int... Run, int... Block>
consteval Movers make_movers(Indices<Run...> /*runs*/, Indices<Block...> /*blocks*/) {
  constexpr int kSides = Movers::kSideSizes;
  Movers movers = {.copy_run = {copy_runs<Vectors, 1 << Run>...},
                   .join_runs = {copy_runs<Vectors, 16, 4>, copy_runs<Vectors, 32, 2>},
                   .transpose = {},
                   .copy_long_run = copy_long_runs<Vectors::kWidth>,
                   .compact = {compact_rows<1>, compact_rows<2>, compact_rows<4>},
                   .fill = fill_runs<Vectors>,
                   .end_streaming = Vectors::end_streaming};
  ((movers.transpose[Block / kSides / kSides][Block / kSides % kSides][Block % kSides] =
        transpose_function<Vectors, 1 << (Block / kSides / kSides), 1 << (Block / kSides % kSides),
                           1 << (Block % kSides)>()),
   ...);
  return movers;
}

template <class Vectors>
consteval Movers make_movers() {
  return make_movers<Vectors>(
      indices<Movers::kRunSizes>(),
      indices<Movers::kUnitSizes * Movers::kSideSizes * Movers::kSideSizes>());
}

}  // namespace
}  // namespace ukrt
