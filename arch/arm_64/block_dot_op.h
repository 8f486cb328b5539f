// The block-scaled types on a by-lane dot product, eight k at a time.
#pragma once

#include "arch/arm_64/neon.h"
#include "runtime/kernel/block_op.h"
#include "runtime/kernel/strip.h"

namespace ukrt {
namespace {

// Dot is as for BlockScaledOp, with the by-lane mac of a LaneOp.
template <class Dot, Type T>
struct BlockDotOp : BlockScaledOp<Neon, Dot, T, 8> {
  using Base = BlockScaledOp<Neon, Dot, T, 8>;
  using Acc = typename Base::Acc;
  using Sum = typename Dot::Sum;
  static constexpr bool kIsQ4 = RhsBlock<T>::kIsQ4;
  static constexpr int kGroups = 4;

  // The first of the two narrow groups of block_format.h that make up one of ours.
  static constexpr Index narrow_group(Index group) {
    return kIsQ4 ? group / 2 * 4 + group % 2 : group * 2;
  }
  static constexpr Index depth_of(Index group) { return depth_of_group(T, narrow_group(group)); }
  static UKRT_INLINE Pair load_planes(const Byte* at, Index group) {
    constexpr Index kPlaneBytes = 4 * 8;
    __asm__ volatile("");  // or Clang starts on the next group early, and spills it
    at += plane_of_group(T, narrow_group(group)) * kPlaneBytes;
    return {load<Words>(at), load<Words>(at + kPlaneBytes)};
  }
  static UKRT_INLINE Pair weights_of(Pair planes, Index group) {
    const auto weights = [=](Words plane) {
      if constexpr (kIsQ4) return as_words(group % 2 == 0 ? u8(plane) & 0xF : u8(plane) >> 4);
      return Dot::prepare(plane);
    };
    return {weights(planes.first), weights(planes.second)};
  }

  static UKRT_INLINE Sum begin(const Byte* lhs, Index row) { return s32(Base::begin(lhs, row)); }
  static UKRT_INLINE Words load_lhs(const Byte* at, Index /*row*/, Index group) {
    return load_first<Words, 8>(at + depth_of(group));
  }
  static UKRT_INLINE Pair load_rhs(const Byte* at, Index group) {
    return weights_of(load_planes(at, group), group);
  }
  static UKRT_INLINE Sum mac(Sum sum, Words values, Pair weights) {
    sum = Dot::template mac<0, 0>(sum, values, weights.first);
    return Dot::template mac<1, 0>(sum, values, weights.second);
  }
  static UKRT_INLINE Acc fold(Acc total, Sum sum, const Byte* lhs, Index row, const Byte* tile,
                              Index column) {
    return Base::fold(total, as_words(sum), lhs, row, tile, column);
  }
};

// Each output has an integer sum and a float one, so four rows take half of the registers.
template <Type T, class OneRow, class Op = OneRow>
consteval auto block_scaled_tiles() {
  constexpr Shape kFourRows = {8, 4 / Op::kRows, 1};
  return kernel(T, 8, IREE_UK_BLOCK_DEPTH, strip<OneRow, Shape{8, 1, 1}>(),
                strip<Op, Shape{8, 2 / Op::kRows, 1}>(), strip<Op, kFourRows>(),
                strip<Op, kFourRows, 8>());
}

}  // namespace
}  // namespace ukrt
