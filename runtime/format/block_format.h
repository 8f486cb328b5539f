// The packed layout of the block-scaled types. docs/quantised.md describes it for users.
#pragma once

#include "runtime/format/types.h"

namespace ukrt {

// One row of one lhs tile. It stands for scale * values[k].
struct LhsBlock {
  int8_t values[IREE_UK_BLOCK_DEPTH];  // -127 to 127
  float scale;
  int32_t negated_sum;  // of the values; cancels the offset of unsigned weights
};
static_assert(sizeof(LhsBlock) == IREE_UK_BLOCK_BYTES_LHS);

// An rhs tile is uint8 values[kPlanes][N0][4], then f16 scales[N0]. A column's planes are its GGUF
// block's bytes, in order. So a q8 byte is a signed weight, and the low and high nibbles of q4 byte
// k are 8 more than weights k and k + 16.
template <Type T>
struct RhsBlock {
  static constexpr bool kIsQ4 = T == Type::kQ8Q4;
  static constexpr int kPlanes = kIsQ4 ? 4 : 8;
  static constexpr int kGroups = IREE_UK_BLOCK_DEPTH / 4;
};

namespace {

// A group is four consecutive k. q4 takes them in an order that uses each plane twice in a row.
constexpr Index plane_of_group(Type type, Index group) {
  return type == Type::kQ8Q4 ? group / 2 : group;
}
constexpr Index depth_of_group(Type type, Index group) {
  return type == Type::kQ8Q4 ? group / 2 * 4 + group % 2 * 16 : group * 4;
}

}  // namespace
}  // namespace ukrt
