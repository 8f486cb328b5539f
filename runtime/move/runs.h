// The movers that copy and fill contiguous runs, and the loop that all movers share.
#pragma once

#include "runtime/move/movers.h"
#include "runtime/simd/vector.h"

namespace ukrt {
namespace {

// A tier's `Vectors` is its Simd (portable.h) with these, or a refinement. If it sets kStreams, it
// has stream(to, vector) for whole cache lines, and end_streaming.
template <class Simd>
struct PlainVectors : Simd {
  static constexpr int kWidth = 4 * Simd::kLanes;
  static constexpr bool kStreams = false;
  static constexpr void (*end_streaming)() = nullptr;
};

template <class Vectors, class V>
constexpr bool kStreams = sizeof(V) == kCacheLine && Vectors::kStreams;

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
    const auto block = [&](const Byte* from, Byte* to) {
      UKRT_UNROLL
      for (int at = 0; at < Bytes * Count; at += kWidth) {
        write(to + at, gather_pieces<V, least(Bytes, kWidth)>(
                           from + at / Bytes * from_row + at % Bytes, from_row));
      }
    };
    // Unrolling pays within L1. From L2 it makes copies of whole lines a quarter slower.
    const bool many_lines = Bytes == kCacheLine && move.inner.count * move.outer.count > 128;
    many_lines ? for_each_block(move, block) : for_each_block<4>(move, block);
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
  // Beyond L2, unrolling hides the stream from the prefetcher.
  for (; bytes <= 1 << 20 && at + 4 * Step < bytes; at = opaque(at + 4 * Step)) {
    UKRT_UNROLL
    for (int i = 0; i < 4; ++i) write(at + i * Step);
  }
  UKRT_NO_UNROLL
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

}  // namespace
}  // namespace ukrt
