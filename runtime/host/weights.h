// Packs the b of a whole matmul: all of it once, or a block at a time.
#pragma once

#include "runtime/core/split.h"
#include "runtime/core/types.h"
#include "ukrt/matmul.h"

// The tiles follow in the same allocation.
struct alignas(64) ukrt_weights_t {
  ukrt::Element element;
  ukrt::Index k, n, n0, k0;
  ukrt::Index panel_bytes;  // of all the tiles of n0 columns
  size_t bytes;
};

namespace ukrt {

inline const Byte* tiles_of(const ukrt_weights_t& weights) {
  return reinterpret_cast<const Byte*>(&weights + 1);
}

// The pack type that moves elements of this size.
constexpr uint32_t move_flags(int bits) {
  const uint32_t narrow = bits == 16 ? IREE_UK_FLAG_PACK_TYPE_F16F16 : IREE_UK_FLAG_PACK_TYPE_I8I8;
  return (bits == 32 ? IREE_UK_FLAG_PACK_TYPE_I32I32 : narrow) | IREE_UK_FLAG_LITERAL_STRIDES;
}

// Checks a k x n matrix, of which there are `count` that lie `stride` apart.
Status check_rhs(Type type, const ukrt_matrix_t& b, Index k, Index n, Index count, Index stride);

// Packs a block of the checked matrix that begins `offset` elements into b, as dense tiles.
void pack_rhs(Type type, const ukrt_matrix_t& b, Index offset, Range depth, Range columns, Index n0,
              Index k0, Byte* to, CpuBits cpu);

}  // namespace ukrt
