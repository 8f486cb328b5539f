// The functions of rowwise.h, for any vector width.
#pragma once

#include "runtime/kernel/word_op.h"
#include "runtime/simd/rowwise.h"

namespace ukrt {
namespace {

// Calls each(Simd{}, i) for whole vectors, then with one lane for the rest.
template <class Simd, class Each>
UKRT_INLINE __attribute__((flatten)) void along_row(Index count, Each each) {
  Index i = 0;
  for (; i + Simd::kLanes <= count; i += Simd::kLanes) each(Simd{}, i);
  UKRT_NO_UNROLL
  for (; i < count; ++i) each(PortableSimd<1>{}, opaque(i));
}

template <class Simd>
void widen_row(Element narrow, const Byte* from, Byte* to, Index count) {
  const Index bytes = count * bits_of(narrow) / 8;
  const auto widen_as = [=]<template <class> class Form>() {
    along_row<Simd>(bytes / 2, [=]<class S>(S, Index i) {
      store(to + 4 * i, Form<S>::widen(load<typename S::Halves>(from + 2 * i)));
    });
  };
  if (narrow == kF16) widen_as.template operator()<F16>();
  if (narrow == kBf16) widen_as.template operator()<Bf16>();
  if (narrow == kS8) widen_as.template operator()<S8Pairs>();
  if (narrow == kU8) widen_as.template operator()<U8Pairs>();
  if (bytes % 2 == 0) return;
  const Byte last = from[bytes - 1];
  store(to + 2 * (bytes - 1),
        static_cast<int16_t>(narrow == kS8 && last > INT8_MAX ? last - 256 : last));
}

template <class Simd>
void narrow_row(Element half, const Byte* from, Byte* to, Index count) {
  along_row<Simd>(count, [=]<class S>(S, Index i) {
    const auto sum = load<typename S::Words>(from + 4 * i);
    store(to + 2 * i, half == Element::kF16 ? F16<S>::narrow(sum) : Bf16<S>::narrow(sum));
  });
}

template <class Simd>
void quantise_row(Element value, const Byte* from, Byte* to, Index to_step, Index blocks) {
  using Ints = typename Simd::Ints;
  constexpr int kVectors = IREE_UK_BLOCK_DEPTH / Simd::kLanes;
  constexpr auto larger = [](auto a, auto b) { return a < b ? b : a; };
  for (Index block = 0; block < blocks; ++block) {
    typename Simd::Words values[kVectors];
    Ints sizes{};  // as integers, NaN is larger than infinity
    UKRT_UNROLL
    for (auto& vector : values) {
      const bool wide = value == Element::kF32;
      vector = wide ? load<typename Simd::Words>(from)
                    : Bf16<Simd>::widen(load<typename Simd::Halves>(from));
      from += Simd::kLanes * (wide ? 4 : 2);
      sizes = larger(sizes, Simd::ints(vector & 0x7FFFFFFFU));
    }
    const int32_t largest = reduce(sizes, larger);
    const bool finite = largest < 0x7F800000;
    Byte* const at = to + block * to_step;
    Ints sums{};
    UKRT_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      // Dividing never overflows, as a reciprocal could. The addition rounds to nearest-even.
      const auto shifted = Simd::floats(values[v]) / bits_as<float>(largest) * 127.0F + 0x1.8p23F;
      const Ints rounded =
          finite && largest != 0 ? Simd::ints(Simd::words(shifted) - 0x4B400000U) : Ints{};
      store(at + v * Simd::kLanes, Simd::to_s8(rounded));
      sums -= rounded;
    }
    store(at + offsetof(LhsBlock, scale),
          finite ? bits_as<float>(largest) / 127.0F : __builtin_nanf(""));
    store(at + offsetof(LhsBlock, negated_sum), reduce(sums, [](auto a, auto b) { return a + b; }));
  }
}

template <class Simd>
constexpr Rowwise kRowwiseOf = {widen_row<Simd>, narrow_row<Simd>, quantise_row<Simd>};

}  // namespace
}  // namespace ukrt
