// The vector operations that word ops and row functions are built from, in portable form. An
// instruction set inherits these and hides the ones that it has an instruction for.
#pragma once

#include "runtime/simd/vector.h"

namespace ukrt {
namespace {

template <int Lanes>
struct PortableSimd {
  static constexpr int kLanes = Lanes;
  static constexpr int kRegisters = 16;
  static constexpr bool kMasksAll = false;  // load_part and store_part never branch
  // Words carry f32 values, sums and packed integers alike.
  using Words = Vec<uint32_t, Lanes>;
  using Ints = Vec<int32_t, Lanes>;
  using Floats = Vec<float, Lanes>;
  using Halves = Vec<uint16_t, Lanes>;
  using Bytes = Vec<uint8_t, Lanes>;
  using Pairs = Vec<int16_t, 2 * Lanes>;

  static UKRT_INLINE Floats floats(Words w) { return bits_as<Floats>(w); }
  static UKRT_INLINE Ints ints(Words w) { return bits_as<Ints>(w); }
  template <class V>
  static UKRT_INLINE Words words(V v) {
    return bits_as<Words>(v);
  }

  // Keeps the compiler from loading a value again, or from merging the shuffles on either side.
  template <class V>
  static UKRT_INLINE V settled(V value) {
    return value;
  }

  // The first 1 to sizeof(V) bytes of a vector, whose other memory need not exist and reads as
  // zeros. Two moves that may overlap cover any size.
  template <class V, bool InKLoop = false>
  static UKRT_INLINE V load_part(const Byte* at, Index bytes) {
    if constexpr (sizeof(V) == 1) {
      return load<V>(at);
    } else {
      using Half = Chunk<sizeof(V) / 2>;
      constexpr Index kHalf = sizeof(Half);
      if (bytes <= kHalf) return join_halves<V>(load_part<Half>(at, bytes), Half{});
      if constexpr (kHalf > 8)
        return join_halves<V>(load<Half>(at), load_part<Half>(at + kHalf, bytes - kHalf));
      else
        return join_halves<V>(load<Half>(at), static_cast<Half>(load<Half>(at + bytes - kHalf) >>
                                                                8 * (2 * kHalf - bytes)));
    }
  }
  template <class V>
  static UKRT_INLINE void store_part(Byte* at, Index bytes, V value) {
    if (bytes == sizeof(V)) return store(at, value);
    if constexpr (sizeof(V) > 1) {
      using Half = Chunk<sizeof(V) / 2>;
      constexpr Index kHalf = sizeof(Half);
      struct Both {
        Half low, high;
      };
      auto [rest, high] = bits_as<Both>(value);
      if (bytes > kHalf) {
        store(at, rest);
        rest = high;
        at += kHalf;
        bytes -= kHalf;
      }
      store_part(at, bytes, rest);
    }
  }

  static UKRT_INLINE Floats multiply_add(Floats sum, Words a, Words b) {
    return sum + floats(a) * floats(b);
  }

  // A NaN in `x` stays.
  static UKRT_INLINE Floats at_least(Floats x, Floats low) { return x < low ? low : x; }
  static UKRT_INLINE Floats at_most(Floats x, Floats high) { return high < x ? high : x; }

  // Adds the two products of each lane's pair of s16.
  static UKRT_INLINE Words dot_pairs(Words sum, Words a, Words b) {
    return sum + words((ints(a << 16) >> 16) * (ints(b << 16) >> 16)) +
           words((ints(a) >> 16) * (ints(b) >> 16));
  }

  static UKRT_INLINE Words high_nibbles(Words bytes) { return bytes >> 4 & 0x0F0F0F0FU; }
  // Each byte of `indices` picks one of 16, which `table` repeats all along.
  static UKRT_INLINE Words look_up(Words table, Words indices) {
    using AllBytes = Vec<uint8_t, 4 * Lanes>;
    auto bytes = bits_as<AllBytes>(indices);
    for (int i = 0; i < 4 * Lanes; ++i) bytes[i] = bits_as<AllBytes>(table)[bytes[i]];
    return words(bytes);
  }

  static UKRT_INLINE Words from_u16(Halves h) { return __builtin_convertvector(h, Words); }
  static UKRT_INLINE Words from_u8(Bytes b) { return from_u16(__builtin_convertvector(b, Halves)); }
  static UKRT_INLINE Words from_s8_pairs(Halves h) {
    return words(__builtin_convertvector(bits_as<Vec<int8_t, 2 * Lanes>>(h), Pairs));
  }
  static UKRT_INLINE Words from_u8_pairs(Halves h) {
    return words(__builtin_convertvector(bits_as<Vec<uint8_t, 2 * Lanes>>(h), Pairs));
  }
  static UKRT_INLINE Bytes to_s8(Ints i) {
    return __builtin_convertvector(__builtin_convertvector(i, Halves), Bytes);
  }
  static UKRT_INLINE Words from_bf16(Halves h) { return from_u16(h) << 16; }
  static UKRT_INLINE Words from_f16(Halves h) { return widen_f16(from_u16(h)); }
  static UKRT_INLINE Halves to_f16(Words w) {
    return __builtin_convertvector(round_to_f16(w), Halves);
  }
  static UKRT_INLINE Halves to_bf16(Words w) {
    return __builtin_convertvector(round_to_bf16(w) >> 16, Halves);
  }

  // The f16 conversions make no subnormal f32, so they hold where the caller flushes those.
  static UKRT_INLINE Words widen_f16(Words h) {
    // The top exponent goes to f32's top one, so that scaling down leaves infinity and NaN alone.
    const Floats normal = floats(((h & 0x7FFFU) << 13) + (224U << 23)) * 0x1p-112F;
    // A subnormal has now gained a leading 1. This takes it off, and is the larger for the rest.
    const Floats subnormal = normal + normal - 0x1p-14F;
    return words(subnormal < normal ? subnormal : normal) | (h & 0x8000U) << 16;
  }

  // Both round to nearest-even, and turn every NaN into the same one. The f16 is in the low half
  // of its word, and the bf16 in the high half.
  static UKRT_INLINE Words round_to_f16(Words w) {
    const Words size = w & 0x7FFFFFFFU;
    const Words normal = (size - ((127U - 15U) << 23) + 0xFFFU + (size >> 13 & 1U)) >> 13;
    // At 0.5 the spacing of f32 is that of subnormal f16, so this addition does the rounding.
    const Words subnormal = words(floats(size) + 0.5F) - 0x3F000000U;
    const Words finite = ints(size) < 0x38800000 ? subnormal : normal;
    const Words number = ints(size) >= 0x47800000 ? splat<Words>(0x7C00U) : finite;
    return ints(size) > 0x7F800000 ? splat<Words>(0x7E00U) : number | (w >> 16 & 0x8000U);
  }

  static UKRT_INLINE Words round_to_bf16(Words w) {
    const Words rounded = (w + 0x7FFFU + (w >> 16 & 1U)) & 0xFFFF0000U;
    return ints(w & 0x7FFFFFFFU) > 0x7F800000 ? splat<Words>(0x7FC00000U) : rounded;
  }
};

}  // namespace
}  // namespace ukrt
