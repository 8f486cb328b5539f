// The block-scaled types on vpmaddubsw, which adds two products of bytes in 16 bits.
#pragma once

#include "arch/x86_64/avx2.h"
#include "runtime/kernel/block_op.h"

namespace ukrt {
namespace {

UKRT_INLINE Avx2::Words add_pairs(Avx2::Words sum, __m256i pairs) {
  return Avx2::settled(Avx2::dot_pairs(sum, Avx2::words(pairs), splat<Avx2::Words>(int16_t{1})));
}

// It saturates, but not with two products of 128 and 127. So weights give their signs to the
// values.
struct SignedDot {
  using Words = Avx2::Words;
  static constexpr uint32_t kOffset = 0;
  static UKRT_INLINE Words mac(Words sum, Words values, Words weights) {
    const __m256i w = Avx2::whole(weights);
    return add_pairs(
        sum, _mm256_maddubs_epi16(_mm256_abs_epi8(w), _mm256_sign_epi8(Avx2::whole(values), w)));
  }
};

template <int Format>
using SignedOp = BlockScaledOp<Avx2, SignedDot, Format, 8>;

// Small unsigned weights leave room to add several turns in 16 bits, before one widening.
template <int Format>
struct SmallWeightsOp : SignedOp<Format> {
  using Base = SignedOp<Format>;
  using Words = Avx2::Words;
  static constexpr int kLargest =
      Base::kFormat.code_book != nullptr ? 2 * Base::kFormat.offset : (1 << Base::kFormat.bits) - 1;
  static constexpr int kNarrowTurns = 1 << floor_log2(INT16_MAX / (2 * INT8_MAX * kLargest));
  struct Sum {
    Words wide;
    Avx2::Pairs narrow;
  };

  static UKRT_INLINE Sum begin(const Byte* /*lhs*/, Index /*row*/, int /*half*/) {
    return {Words{}, Avx2::Pairs{}};
  }
  static UKRT_INLINE Sum mac(Sum sum, Words values, Words weights) {
    const __m256i pairs = _mm256_maddubs_epi16(Avx2::whole(weights), Avx2::whole(values));
    // Settled, or the compiler adds them as a tree, and spills.
    return {sum.wide, Avx2::settled(sum.narrow + bits_as<Avx2::Pairs>(pairs))};
  }
  static UKRT_INLINE Sum after_turn(Sum sum, int turn) {
    if ((turn + 1) % kNarrowTurns != 0 || turn + 1 == Base::kTurns) return sum;
    return {add_pairs(sum.wide, bits_as<__m256i>(sum.narrow)), Avx2::Pairs{}};
  }
  static UKRT_INLINE Avx2::Floats fold(Avx2::Floats total, Sum sum, const Byte* lhs, Index row,
                                       int half, typename Base::Factors by) {
    const Words exact =
        add_pairs(sum.wide + Base::begin(lhs, row, half), bits_as<__m256i>(sum.narrow));
    return Base::fold(total, exact, lhs, row, half, by);
  }
};

// The float sums of the tallest block wait in L1, since they are touched once in a group.
template <class Op, int Format>
consteval auto block_strips() {
  constexpr Shape kFull = {.n0 = 8, .rows = 4, .tiles = 2, .fetches = true};
  return block_kernel<Format>(8,
                              strip<Op, Shape{.n0 = 8, .rows = 1, .tiles = 1, .lookahead = 4096}>(),
                              strip<Op, Shape{.n0 = 8, .rows = 2, .tiles = 1, .lookahead = 4096}>(),
                              strip<Op, kFull>(), strip<Op, kFull, 8>());
}

consteval auto block_scaled_tiles() {
  return for_block_formats([]<int Format>() consteval {
    if constexpr (SignedOp<Format>::kSigned)
      return block_strips<SignedOp<Format>, Format>();
    else
      return block_strips<SmallWeightsOp<Format>, Format>();
  });
}

}  // namespace
}  // namespace ukrt
