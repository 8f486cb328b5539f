// Ops for instructions that multiply two rows by two columns, 8 bytes deep: smmla, usmmla, bfmmla.
#pragma once

#include "arch/arm_64/fragment.h"

namespace ukrt {
namespace {

// Eight bytes of each of one or two rows.
template <int Rows>
UKRT_INLINE Words load_rows(const Byte* at, Index row) {
  const auto top = load_first<Words, 8>(at);
  if constexpr (Rows == 1) return top;
  auto bottom = load_first<Words, 8>(at + row);
  __asm__("" : "+w"(bottom));  // or Clang chains the rows through slow loads of one lane
  return swap_corners({top, bottom}).first;
}

template <int Rows, class Math, class Out = NoNarrowOutput>
struct MatrixOp : Fragment<SquareLayout<Rows>, Math, Out> {
  using Acc = Two<typename Math::Sum>;
  static constexpr int kLhsBytes = 8;
  static constexpr int kRhsBytes = 32;
  static constexpr int kLhsPerLoad = Rows;
  static constexpr int kRoundRows = Rows == 1 ? 8 : 32;

  static UKRT_INLINE Words load_lhs(const Byte* at, Index row, Index /*step*/) {
    return load_rows<Rows>(at, row);
  }
  template <int N>
  static UKRT_INLINE Words load_nth_lhs(const Byte* at) {
    return load_first<Words, Rows * kLhsBytes>(at + N * kLhsBytes);
  }
  static UKRT_INLINE Pair load_rhs(const Byte* at, Index /*step*/) {
    return {load<Words>(at), load<Words>(at + 16)};
  }
  static UKRT_INLINE Acc mac(Acc sums, Words lhs, Pair rhs) {
    return {Math::mac(sums.first, lhs, rhs.first), Math::mac(sums.second, lhs, rhs.second)};
  }
};

template <template <int> class Op>
consteval auto matrix_tiles(Type type, int k0) {
  return gathering(
      kernel(type, 8, k0, tile<Op<1>, 1>(), tile<Op<2>, 2>(), tile<Op<2>, 4>(), tile<Op<2>, 8>()));
}

}  // namespace
}  // namespace ukrt
