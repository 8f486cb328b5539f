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

constexpr auto kLarger = [](auto a, auto b) UKRT_ALWAYS { return a < b ? b : a; };

// Four blocks share their reductions, and hide each other's latency.
template <class Simd>
void quantise_row(Element value, const Byte* from, Byte* to, Index to_step, Index blocks) {
  using Ints = typename Simd::Ints;
  constexpr int kVectors = IREE_UK_BLOCK_DEPTH / Simd::kLanes;
  const bool wide = value == Element::kF32;
  const auto values_of = [&](Index block, int v) UKRT_ALWAYS {
    const Index at = block * IREE_UK_BLOCK_DEPTH + v * Simd::kLanes;
    return wide ? load<typename Simd::Words>(from + 4 * at)
                : Bf16<Simd>::widen(load<typename Simd::Halves>(from + 2 * at));
  };
  for (Index first = 0; first < blocks; first += 4) {
    const Index count = least(blocks - first, 4);
    Ints sizes[4] = {}, sums[4] = {};  // as integers, NaN is larger than infinity
    each_of<4, kVectors>([&](int i, int v) {
      if (i < count)
        sizes[i] = kLarger(sizes[i], Simd::ints(values_of(first + i, v) & 0x7FFFFFFFU));
    });
    const Ints largest = totals_of<kLarger>(sizes);
    const auto four = shuffle<4, counting_from<0>>(largest, largest);
    const auto scales =
        four < 0x7F800000 ? bits_as<Vec<float, 4>>(four) / 127.0F : __builtin_nanf("");
    each_of<4, kVectors>([&](int i, int v) {
      if (i >= count) return;
      // Dividing never overflows, as a reciprocal could. The addition rounds to nearest-even.
      const auto shifted =
          Simd::floats(values_of(first + i, v)) / bits_as<float>(four[i]) * 127.0F + 0x1.8p23F;
      const Ints rounded = four[i] != 0 && four[i] < 0x7F800000
                               ? Simd::ints(Simd::words(shifted) - 0x4B400000U)
                               : Ints{};
      store(to + (first + i) * to_step + v * Simd::kLanes, Simd::to_s8(rounded));
      sums[i] -= rounded;
    });
    const Ints negated_sums = totals_of(sums);
    each_of<4, 1>([&](int i, int) {
      if (i >= count) return;
      store(to + (first + i) * to_step + offsetof(LhsBlock, scale), scales[i]);
      store(to + (first + i) * to_step + offsetof(LhsBlock, negated_sum), negated_sums[i]);
    });
  }
}

template <class Simd>
constexpr Rowwise kRowwiseOf = {widen_row<Simd>, narrow_row<Simd>, quantise_row<Simd>};

}  // namespace
}  // namespace ukrt
