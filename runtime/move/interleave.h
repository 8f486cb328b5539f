// Movers::interleave, for vectors of 32 bytes or more.
#pragma once

#include "runtime/move/transpose.h"

namespace ukrt {
namespace {

// For tiles of Depth rows and Bytes bytes. Tiles that share a vector are transposed with those
// below them, so that every store is a whole vector.
template <class Vectors, int Unit, int Depth, int Bytes>
void interleave_tiles(const Move& move) {
  constexpr int kWidth = Vectors::kWidth;
  constexpr int kPerVector = most(kWidth / Bytes, 1);
  constexpr int kGroups = kCacheLine / Bytes / kPerVector;
  using Row = Vec<Chunk<Unit>, kWidth / Unit>;
  using V = Vec<uint64_t, kWidth / 8>;
  const Index from_row = move.from_row;
  const Index to_row = move.to_row;
  const bool streams = kStreams<Vectors, V> && move.streams && to_row % kCacheLine == 0;
  const auto move_group = [&](const Byte* from, Byte* to) UKRT_ALWAYS {
    V squares[Depth][kPerVector];
    UKRT_UNROLL
    for (int tile = 0; tile < kPerVector; ++tile) {
      Row rows[Depth];
      UKRT_UNROLL
      for (Row& row : rows) {
        row = load<Row>(from);
        from = opaque(from + from_row);
      }
      if constexpr (Depth > 1) interleave_rows<Vectors>(rows);
      UKRT_UNROLL
      for (int i = 0; i < Depth; ++i) squares[i][tile] = bits_as<V>(rows[i]);
    }
    UKRT_UNROLL
    for (int i = 0; i < Depth; ++i) {
      if constexpr (kPerVector > 1)
        transpose_vectors<Vectors, kPerVector, kPerVector, Bytes / 8>(squares[i]);
      UKRT_UNROLL
      for (const V vector : squares[i]) {
        streams ? stream<Vectors>(to + i * kWidth % Bytes, vector)
                : store(to + i * kWidth % Bytes, vector);
        if ((i + 1) * kWidth % Bytes == 0) to = opaque(to + to_row);
      }
    }
  };
  for_each_block(move, [&](const Byte* from, Byte* to) {
    UKRT_NO_UNROLL
    for (Index part = 0; part < kCacheLine; part += kWidth) {
      UKRT_UNROLL
      for (int group = 0; group < kGroups; ++group) {
        move_group(from + part + group * kPerVector * Depth * from_row,
                   to + part * Depth / Bytes * to_row + group * kWidth);
      }
    }
  });
}

template <class Vectors>
consteval void add_interleaving(Movers& movers) {
  const auto tiles = [&]<int Unit, int Depth, int... Bytes>() {
    ((movers.interleave[floor_log2(Unit)][floor_log2(Depth)][floor_log2(Bytes / 16)] =
          interleave_tiles<Vectors, Unit, Depth, Bytes>),
     ...);
  };
  tiles.template operator()<1, 1, 16, 32>();
  tiles.template operator()<1, 2, 16, 32, 64>();
  tiles.template operator()<1, 4, 16, 32, 64>();
  tiles.template operator()<2, 2, 16, 32, 64>();
}

}  // namespace
}  // namespace ukrt
