// The vector operations of AVX2, with FMA and F16C.
#pragma once

#include "arch/x86_64/vectors.h"

namespace ukrt {
namespace {

struct Avx2 : AvxSimd<8> {
  static UKRT_INLINE __m256i whole(Words w) { return bits_as<__m256i>(w); }
  static UKRT_INLINE __m128i half(Halves h) { return bits_as<__m128i>(h); }

  static UKRT_INLINE Floats multiply_add(Floats sum, Words a, Words b) {
    return _mm256_fmadd_ps(floats(a), floats(b), sum);
  }
  static UKRT_INLINE Floats at_least(Floats x, Floats low) { return _mm256_max_ps(low, x); }
  static UKRT_INLINE Floats at_most(Floats x, Floats high) { return _mm256_min_ps(high, x); }
  static UKRT_INLINE Words dot_pairs(Words sum, Words a, Words b) {
    return sum + words(_mm256_madd_epi16(whole(a), whole(b)));
  }
  static UKRT_INLINE Words look_up(Words table, Words indices) {
    return words(_mm256_shuffle_epi8(whole(table), whole(indices)));
  }
  static UKRT_INLINE Words from_u16(Halves h) { return words(_mm256_cvtepu16_epi32(half(h))); }
  static UKRT_INLINE Words from_u8(Bytes b) {
    return words(_mm256_cvtepu8_epi32(_mm_cvtsi64_si128(bits_as<int64_t>(b))));
  }
  static UKRT_INLINE Words from_s8_pairs(Halves h) { return words(_mm256_cvtepi8_epi16(half(h))); }
  static UKRT_INLINE Words from_u8_pairs(Halves h) { return words(_mm256_cvtepu8_epi16(half(h))); }
  static UKRT_INLINE Bytes to_s8(Ints i) {
    const __m256i low = _mm256_shuffle_epi8(whole(words(i)), _mm256_set1_epi32(0x0C080400));
    const __m256i joined = _mm256_permutevar8x32_epi32(low, _mm256_set1_epi64x(int64_t{4} << 32));
    return bits_as<Bytes>(_mm_cvtsi128_si64(_mm256_castsi256_si128(joined)));
  }
  static UKRT_INLINE Words from_bf16(Halves h) { return from_u16(h) << 16; }
  static UKRT_INLINE Words from_f16(Halves h) { return words(_mm256_cvtph_ps(half(h))); }
  static UKRT_INLINE Halves to_f16(Words w) {
    return bits_as<Halves>(_mm256_cvtps_ph(floats(w), _MM_FROUND_TO_NEAREST_INT));
  }
  // Masks take only whole words. Intel promises that a masked-off word never faults, and AMD's
  // cores behave so too, but QEMU's do not. A K loop has no register to spare for going round that.
  template <class V, bool InKLoop = false>
  static UKRT_INLINE V load_part(const Byte* at, Index bytes) {
    const auto* const from = reinterpret_cast<const float*>(at);
    const auto wanted =
        bits_as<__m256i>(Ints{4, 8, 12, 16, 20, 24, 28, 32} <= static_cast<int32_t>(bytes));
    if constexpr (sizeof(V) == 32) {
      const bool in_one_page = reinterpret_cast<uintptr_t>(at) % kPageBytes <= kPageBytes - 32;
      if (bytes % 4 == 0 && (InKLoop || in_one_page))
        return bits_as<V>(_mm256_maskload_ps(from, wanted));
    } else if constexpr (InKLoop && sizeof(V) == 16 && sizeof(V{}[0]) == 2) {
      const auto is_last = Halves{2, 4, 6, 8, 10, 12, 14, 16} == static_cast<uint16_t>(bytes);
      return is_last ? splat<V>(load<uint16_t>(at + bytes - 2))
                     : bits_as<V>(_mm_maskload_ps(from, _mm256_castsi256_si128(wanted)));
    }
    return PortableSimd::load_part<V>(at, bytes);
  }
  template <int Odd>
  static UKRT_INLINE Words repeat_in_pairs(Words w) {
    return words(Odd == 0 ? _mm256_moveldup_ps(floats(w)) : _mm256_movehdup_ps(floats(w)));
  }
};

}  // namespace
}  // namespace ukrt
