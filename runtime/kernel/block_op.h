// The word op of the block-scaled types.
#pragma once

#include "runtime/format/block_format.h"
#include "runtime/kernel/word_op.h"

namespace ukrt {
namespace {

// Dot::mac(sum, values, weights) adds each lane's four products of bytes. It takes q4 weights as
// they are stored. Dot::prepare(weights) may add 128 to q8 ones, and Dot::kOffset says if it does.
template <class Simd, class Dot, Type T, int N0>
struct BlockScaledOp : OpDefaults {
  using Acc = typename Simd::Floats;
  using Sum = typename Simd::Words;
  static constexpr bool kIsQ4 = RhsBlock<T>::kIsQ4;
  static constexpr int kRows = 1;
  static constexpr int kCols = Simd::kLanes;
  static constexpr int kRhsBytes = 4 * kCols;
  static constexpr int kTileBytes = N0 * format_of(traits_of(T).rhs).block_bytes;
  static constexpr int kGroups = RhsBlock<T>::kGroups;

  static UKRT_INLINE Acc zero() { return Acc{}; }
  static UKRT_INLINE Acc load_out(const Byte* at, Index /*row*/) { return load<Acc>(at); }
  static UKRT_INLINE void store_out(Byte* at, Index /*row*/, Acc sum) { store(at, sum); }

  static UKRT_INLINE Sum begin(const Byte* lhs, Index /*row*/) {
    constexpr uint32_t kAdded = kIsQ4 ? 8 : Dot::kOffset;
    return splat<Sum>(load<uint32_t>(lhs + offsetof(LhsBlock, negated_sum))) * kAdded;
  }
  static UKRT_INLINE Sum load_lhs(const Byte* at, Index /*row*/, Index group) {
    return splat<Sum>(load<uint32_t>(at + depth_of_group(T, group)));
  }
  static UKRT_INLINE Sum load_rhs(const Byte* at, Index group) {
    const Sum plane = load<Sum>(at + plane_of_group(T, group) * 4 * N0);
    if constexpr (kIsQ4) return (group % 2 == 0 ? plane : plane >> 4) & 0x0F0F0F0FU;
    return Dot::prepare(plane);
  }
  static UKRT_INLINE Sum mac(Sum sum, Sum values, Sum weights) {
    return Dot::mac(sum, values, weights);
  }
  static UKRT_INLINE Acc fold(Acc total, Sum sum, const Byte* lhs, Index /*row*/, const Byte* tile,
                              Index column) {
    const Byte* const scales = tile + RhsBlock<T>::kPlanes * 4 * N0 + 2 * column;
    const auto exact = __builtin_convertvector(Simd::ints(sum), Acc);
    // In this order only a result that is itself too large can overflow.
    const Acc weighted = exact * Simd::floats(Simd::from_f16(load<typename Simd::Halves>(scales)));
    return Simd::multiply_add(total, Simd::words(weighted),
                              splat<Sum>(load<float>(lhs + offsetof(LhsBlock, scale))));
  }
};

}  // namespace
}  // namespace ukrt
