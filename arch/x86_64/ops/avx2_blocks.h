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
    const __m256i w = Avx2::whole(Avx2::settled(weights));  // or it is loaded twice
    return add_pairs(
        sum, _mm256_maddubs_epi16(_mm256_abs_epi8(w), _mm256_sign_epi8(Avx2::whole(values), w)));
  }
};

template <int Format>
using SignedOp = BlockScaledOp<Avx2, SignedDot, Format, 8>;

UKRT_INLINE Avx2::Pairs small_products(Avx2::Words weights, Avx2::Words values) {
  return bits_as<Avx2::Pairs>(_mm256_maddubs_epi16(Avx2::whole(weights), Avx2::whole(values)));
}

// Small unsigned weights leave room to add this many quads in 16 bits, before one widening.
constexpr int narrow_quads(const BlockFormat& format) {
  const int largest = format.code_book != nullptr ? 2 * format.offset : (1 << format.bits) - 1;
  return 1 << floor_log2(INT16_MAX / (2 * INT8_MAX * largest));
}

// Where that is a whole group, the sums stay in 16 bits until it ends.
template <int Format>
struct NarrowSumsOp : SignedOp<Format> {
  using Base = SignedOp<Format>;
  using Sum = Avx2::Pairs;
  static UKRT_INLINE Sum begin(const Byte* /*lhs*/, Index /*row*/, int /*half*/) { return Sum{}; }
  static UKRT_INLINE Sum mac(Sum sum, Avx2::Words values, Avx2::Words weights) {
    // Settled, or the compiler adds them as a tree, and spills.
    return Avx2::settled(sum + small_products(weights, values));
  }
  static UKRT_INLINE Avx2::Floats fold(Avx2::Floats total, Sum sum, const Byte* lhs, Index row,
                                       int half, typename Base::Factors by) {
    return Base::fold(total, add_pairs(Base::begin(lhs, row, half), bits_as<__m256i>(sum)), lhs,
                      row, half, by);
  }
};

// Otherwise a turn takes that many quads, and ends with the widening.
template <int Format>
struct LongTurnsOp : SignedOp<Format> {
  using Base = SignedOp<Format>;
  using Words = Avx2::Words;
  static constexpr int kQuads = narrow_quads(Base::kFormat);
  static constexpr int kTurns = Base::kTurns / kQuads;
  using Quads = Table<Words, kQuads>;

  template <auto Load, class... Where>
  static UKRT_INLINE Quads load_turn(Index turn, Where... where) {
    Quads quads;
    each_of<kQuads, 1>([&](int i, int) { quads.at[i] = Load(where..., turn * kQuads + i); });
    return quads;
  }
  static UKRT_INLINE Quads load_lhs(const Byte* at, Index row, Index turn) {
    return load_turn<Base::load_lhs>(turn, at, row);
  }
  static UKRT_INLINE Quads load_rhs(const Byte* at, Index turn) {
    return load_turn<Base::load_rhs>(turn, at);
  }
  static UKRT_INLINE Words mac(Words sum, const Quads& values, const Quads& weights) {
    Avx2::Pairs pairs = {};
    each_of<kQuads, 1>([&](int i, int) { pairs += small_products(weights.at[i], values.at[i]); });
    return add_pairs(sum, bits_as<__m256i>(pairs));
  }
};

// The float sums wait in L1. Eight rows share each decoding of the weights, unless that is so
// cheap that two tiles gain more by sharing each load of the lhs, as they do for two or four
// rows. One row reads memory fastest as one stream.
template <class Op, int Format, int FullTiles = 1>
consteval auto block_strips() {
  constexpr auto few = [](int rows) {
    return Shape{.n0 = 8, .rows = rows, .tiles = rows > 1 ? 2 : 1, .lookahead = 4096};
  };
  constexpr Shape kFull = {.n0 = 8, .rows = 8 / FullTiles, .tiles = FullTiles, .fetches = true};
  return block_kernel<Format>(8, strip<Op, few(1)>(), strip<Op, few(2)>(), strip<Op, few(4)>(),
                              strip<Op, kFull, 8>());
}

consteval auto block_scaled_tiles() {
  return for_block_formats([]<int Format>() consteval {
    if constexpr (SignedOp<Format>::kSigned)
      return block_strips<SignedOp<Format>, Format>();
    else if constexpr (narrow_quads(kBlockFormats[Format]) >= SignedOp<Format>::kTurns)
      return block_strips<NarrowSumsOp<Format>, Format, 2>();
    else
      return block_strips<LongTurnsOp<Format>, Format>();
  });
}

}  // namespace
}  // namespace ukrt
