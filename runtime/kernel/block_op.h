// The op of the block-scaled types, for any format of block_format.h.
#pragma once

#include "runtime/kernel/strip.h"
#include "runtime/kernel/word_op.h"

namespace ukrt {
namespace {

// Dot::mac(sum, values, weights) adds each lane's four products of bytes. Weights that are signed
// come to it with Dot::kOffset added, which is 0 or 128.
template <class SimdType, class Dot, int Format, int N0>
struct BlockScaledOp : OpDefaults {
  using Simd = SimdType;
  using Words = typename Simd::Words;
  using Acc = typename Simd::Floats;
  using Sum = Words;
  static constexpr BlockFormat kFormat = kBlockFormats[Format];
  static constexpr bool kSigned = kFormat.bits == 8 || (kFormat.code_book && kFormat.offset == 0);
  static constexpr int kRows = 1;
  static constexpr int kCols = Simd::kLanes;
  static constexpr int kRhsBytes = 4 * kCols;
  static constexpr int kPlaneBytes = 4 * N0;
  static constexpr int kTileBytes = N0 * kFormat.packed_bytes();
  static constexpr int kTurns = 8 / kFormat.halves();

  static UKRT_INLINE Acc zero() { return Acc{}; }
  static UKRT_INLINE Acc load_out(const Byte* at, Index /*row*/) { return load<Acc>(at); }
  static UKRT_INLINE void store_out(Byte* at, Index /*row*/, Acc sum) { store(at, sum); }

  // In this order each plane of nibbles is used twice in a row.
  static constexpr Index quad_of(Index turn) {
    return kFormat.bits == 4 ? turn / 2 + turn % 2 * 4 : turn;
  }
  static UKRT_INLINE Words load_plane(const Byte* at, Index quad) {
    return load<Words>(at + quad % kFormat.bits * kPlaneBytes);
  }
  static UKRT_INLINE Words weights_in(Words plane, Index quad) {
    constexpr uint8_t kAdded = kSigned ? Dot::kOffset : 0;
    if constexpr (kFormat.bits == 8) return plane ^ kAdded * 0x01010101U;
    const Words codes = quad < 4 ? plane & 0x0F0F0F0FU : Simd::high_nibbles(plane);
    if constexpr (kFormat.code_book != nullptr) {
      constexpr auto kEntries = []<int... I>(Indices<I...>) {
        return Vec<uint8_t, sizeof(Words)>{
            static_cast<uint8_t>((*kFormat.code_book)[I % 16] + kAdded)...};
      }(indices<sizeof(Words)>());
      return Simd::look_up(Simd::words(kEntries), codes);
    }
    return codes;
  }
  static UKRT_INLINE Words load_quad(const Byte* at, Index quad) {
    if constexpr (8 % kFormat.bits == 0) return weights_in(load_plane(at, quad), quad);
    if (quad >= kFormat.bits) at = opaque(at);  // or its planes are kept from their first use
    Words codes = {};
    for_each_piece(kFormat.bits, static_cast<int>(quad), [&](Piece piece) UKRT_ALWAYS {
      codes |= load_plane(at, piece.plane) >> piece.shift & piece.mask * 0x01010101U;
    });
    return codes;
  }

  // What the weights' offset adds to a sum, negated.
  static UKRT_INLINE Words begin(const Byte* lhs, Index /*row*/, int half) {
    constexpr uint32_t kAdded = kSigned ? Dot::kOffset : kFormat.offset;
    if constexpr (kAdded == 0) return Words{};
    // Settled, or it is multiplied as a scalar and then moved across.
    const auto sum =
        Simd::settled(splat<Words>(load<uint32_t>(lhs + offsetof(LhsBlock, negated_sum))));
    if constexpr (kFormat.halves() == 2)
      return Simd::dot_pairs(Words{}, sum, splat<Words>(kAdded << 16 * half));
    return sums_hold_offset(Format) ? sum : sum * kAdded;
  }
  static UKRT_INLINE Words load_lhs(const Byte* at, Index /*row*/, Index turn) {
    return splat<Words>(load<uint32_t>(at + 4 * quad_of(turn)));
  }
  static UKRT_INLINE Words load_rhs(const Byte* at, Index turn) {
    return load_quad(at, quad_of(turn));
  }
  static UKRT_INLINE Sum mac(Sum sum, Words values, Words weights) {
    return Dot::mac(sum, values, weights);
  }

  // Of each column's sum, and of the lhs's negated sum.
  struct Factors {
    Acc scale, minimum;
  };
  static UKRT_INLINE Factors factors(const Byte* tile, Index column, Index group, int half) {
    const auto f16_at = [&](int at) UKRT_ALWAYS {
      return Simd::floats(Simd::from_f16(load<typename Simd::Halves>(tile + at * N0 + 2 * column)));
    };
    const auto byte_at = [&](Index at) UKRT_ALWAYS {
      return Simd::from_u8(load<typename Simd::Bytes>(tile + at * N0 + column));
    };
    if constexpr (kFormat.scale == BlockFormat::kHalf)
      return {f16_at(kFormat.d_at()), kFormat.has_minimums ? -f16_at(kFormat.d_at() + 2) : Acc{}};
    Words s = byte_at(kFormat.s_at() + group * kFormat.halves() + half);
    if constexpr (kFormat.scale == BlockFormat::kExponent)  // the lowest two are subnormal
      return {Simd::floats(Simd::ints(s) < 2 ? (s + 1) << 21 : (s - 1) << 23), Acc{}};
    if (kFormat.scale == BlockFormat::kLess32) s -= 32;
    if (kFormat.scale == BlockFormat::kSignedHalves) s = (s ^ 0x80) - 0x80;
    return {f16_at(kFormat.d_at()) * to_floats(s),
            kFormat.has_minimums
                ? f16_at(kFormat.d_at() + 2) * to_floats(byte_at(kFormat.m_at() + group))
                : Acc{}};
  }
  static UKRT_INLINE Acc fold(Acc total, Words sum, const Byte* lhs, Index /*row*/, int /*half*/,
                              Factors by) {
    // In this order only a result that is itself too large can overflow.
    total = Simd::multiply_add(total, Simd::words(to_floats(sum) * by.scale),
                               splat<Words>(load<float>(lhs + offsetof(LhsBlock, scale))));
    if constexpr (!kFormat.has_minimums) return total;
    return Simd::multiply_add(total, Simd::words(by.minimum),
                              splat<Words>(load<float>(lhs + offsetof(LhsBlock, negated_sum))));
  }

 private:
  static UKRT_INLINE Acc to_floats(Words w) { return __builtin_convertvector(Simd::ints(w), Acc); }
};

template <int Format, class... Strips>
consteval Kernels<1> block_kernel(int n0, Strips... strips) {
  return kernel(block_type(Format), n0, kBlockFormats[Format].groups() * IREE_UK_BLOCK_DEPTH,
                strips...);
}

// Calls make<Format>() for each format that belongs in this half of a tier.
template <class Make>
consteval auto for_block_formats(Make make) {
#ifdef UKRT_ANY_SIZE
  constexpr int kFirst = kMmt4dBlockFormats, kEnd = kBlockFormatCount;
#else
  constexpr int kFirst = 0, kEnd = kMmt4dBlockFormats;
#endif
  return [&]<int... I>(Indices<I...>) consteval {
    return join(make.template operator()<kFirst + I>()...);
  }(indices<kEnd - kFirst>());
}

}  // namespace
}  // namespace ukrt
