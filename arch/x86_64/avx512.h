// The vector operations that the three AVX-512 tiers share.
#pragma once

#include "arch/x86_64/vectors.h"

namespace ukrt {
namespace {

struct Avx512 : AvxSimd<16> {
  static constexpr int kRegisters = 32;
  static constexpr bool kMasksAll = true;
  static UKRT_INLINE __m512i whole(Words w) { return bits_as<__m512i>(w); }
  static UKRT_INLINE __m256i half(Halves h) { return bits_as<__m256i>(h); }

  static UKRT_INLINE Floats multiply_add(Floats sum, Words a, Words b) {
    return _mm512_fmadd_ps(floats(a), floats(b), sum);
  }
  static UKRT_INLINE Floats at_least(Floats x, Floats low) { return _mm512_max_ps(low, x); }
  static UKRT_INLINE Floats at_most(Floats x, Floats high) { return _mm512_min_ps(high, x); }
  static UKRT_INLINE Words dot_pairs(Words sum, Words a, Words b) {
    return sum + words(_mm512_madd_epi16(whole(a), whole(b)));
  }
  static UKRT_INLINE Words look_up(Words table, Words indices) {
    return words(_mm512_shuffle_epi8(whole(table), whole(indices)));
  }
  static UKRT_INLINE Words from_u16(Halves h) { return words(_mm512_cvtepu16_epi32(half(h))); }
  static UKRT_INLINE Words from_u8(Bytes b) {
    return words(_mm512_cvtepu8_epi32(bits_as<__m128i>(b)));
  }
  static UKRT_INLINE Words from_s8_pairs(Halves h) { return words(_mm512_cvtepi8_epi16(half(h))); }
  static UKRT_INLINE Words from_u8_pairs(Halves h) { return words(_mm512_cvtepu8_epi16(half(h))); }
  static UKRT_INLINE Bytes to_s8(Ints i) {
    return bits_as<Bytes>(_mm512_cvtepi32_epi8(whole(words(i))));
  }
  static UKRT_INLINE Words from_bf16(Halves h) { return from_u16(h) << 16; }
  static UKRT_INLINE Words from_f16(Halves h) { return words(_mm512_cvtph_ps(half(h))); }
  static UKRT_INLINE Halves to_f16(Words w) {
    return bits_as<Halves>(_mm512_cvtps_ph(floats(w), _MM_FROUND_TO_NEAREST_INT));
  }
  // For 1 to sizeof(V) bytes. The rest of the vector's memory need not exist.
  template <class V, bool InKLoop = false>
  static UKRT_INLINE V load_part(const Byte* at, Index bytes) {
    const uint64_t mask = ~uint64_t{0} >> (-bytes & 63);
    if constexpr (sizeof(V) == 64)
      return bits_as<V>(_mm512_maskz_loadu_epi8(mask, at));
    else if constexpr (sizeof(V) == 32)
      return bits_as<V>(_mm256_maskz_loadu_epi8(static_cast<uint32_t>(mask), at));
    else
      return bits_as<V>(_mm_maskz_loadu_epi8(static_cast<uint16_t>(mask), at));
  }
  // A vector whose first `skip` bytes are zeros, and need not exist.
  template <class V>
  static UKRT_INLINE V load_from(const Byte* at, Index skip) {
    return bits_as<V>(_mm512_maskz_loadu_epi8(~uint64_t{0} << skip, at));
  }
  template <class V>
  static UKRT_INLINE void store_part(Byte* at, Index bytes, V value) {
    const uint64_t mask = ~uint64_t{0} >> (-bytes & 63);
    if constexpr (sizeof(V) == 64)
      _mm512_mask_storeu_epi8(at, mask, bits_as<__m512i>(value));
    else if constexpr (sizeof(V) == 32)
      _mm256_mask_storeu_epi8(at, static_cast<uint32_t>(mask), bits_as<__m256i>(value));
    else
      _mm_mask_storeu_epi8(at, static_cast<uint16_t>(mask), bits_as<__m128i>(value));
  }
  // Exchanges the odd lanes of `a` with the even lanes of `b`. Given a constant mask, Clang takes
  // four shuffles for these two.
  template <class V>
  static UKRT_INLINE void swap_corners(V& a, V& b) {
    const auto odd = static_cast<__mmask16>(opaque(0xAAAAU));
    const auto was_a = bits_as<__m512>(a);
    a = bits_as<V>(_mm512_mask_moveldup_ps(was_a, odd, bits_as<__m512>(b)));
    b = bits_as<V>(_mm512_mask_movehdup_ps(bits_as<__m512>(b), _knot_mask16(odd), was_a));
  }
  template <int Odd>
  static UKRT_INLINE Words repeat_in_pairs(Words w) {
    return words(Odd == 0 ? _mm512_moveldup_ps(floats(w)) : _mm512_movehdup_ps(floats(w)));
  }
};

}  // namespace
}  // namespace ukrt
