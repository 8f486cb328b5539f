// Vectors through the compiler's extensions, which become whatever the file's instruction set has.
#pragma once

#include "runtime/base.h"

namespace ukrt {
namespace {

template <class T, int Lanes>
struct VectorOf {
  typedef T Type __attribute__((vector_size(Lanes * sizeof(T))));  // NOLINT(modernize-use-using)
};

template <class T, int Lanes>
using Vec = typename VectorOf<T, Lanes>::Type;

template <int Bytes>
constexpr auto unsigned_of_size() {
  if constexpr (Bytes == 1)
    return uint8_t{};
  else if constexpr (Bytes == 2)
    return uint16_t{};
  else if constexpr (Bytes == 4)
    return uint32_t{};
  else if constexpr (Bytes == 8)
    return uint64_t{};
  else
    return Vec<uint64_t, Bytes / 8>{};
}

// Any power-of-two number of bytes, as one value.
template <int Bytes>
using Chunk = decltype(unsigned_of_size<Bytes>());

template <class V>
constexpr int kLanesOf = sizeof(V) / sizeof(V{}[0]);

template <auto Pick, class V, int... I>
UKRT_INLINE auto shuffle_lanes(V a, V b, Indices<I...> /*lanes*/) {
  return __builtin_shufflevector(a, b, Pick(I)...);
}

// Lane i of the result is lane Pick(i) of a followed by b.
template <int Lanes, auto Pick, class V>
UKRT_INLINE auto shuffle(V a, V b) {
  return shuffle_lanes<Pick>(a, b, indices<Lanes>());
}

template <int First>
constexpr int counting_from(int i) {
  return First + i;
}

template <class V, class Half>
UKRT_INLINE V join_halves(Half low, Half high) {
  if constexpr (sizeof(V) <= 16)
    return bits_as<V>(Vec<Half, 2>{low, high});
  else
    return bits_as<V>(shuffle<sizeof(V) / 8, counting_from<0>>(low, high));
}

template <int Lanes, int PerGroup, int Half>
constexpr int zipped_in_groups(int i) {
  return i / PerGroup * PerGroup + Half * PerGroup / 2 + i % PerGroup / 2 + i % 2 * Lanes;
}

// Interleaves each 16 bytes of a with those of b: first halves to a, and second halves to b.
template <class V>
UKRT_INLINE void zip_in_groups(V& a, V& b) {
  constexpr int kLanes = kLanesOf<V>;
  constexpr int kPerGroup = 16 * kLanes / sizeof(V);
  const V low = shuffle<kLanes, zipped_in_groups<kLanes, kPerGroup, 0>>(a, b);
  b = shuffle<kLanes, zipped_in_groups<kLanes, kPerGroup, 1>>(a, b);
  a = low;
}

template <int Distance>
constexpr int across(int i) {
  return i ^ Distance;
}

constexpr auto kAdd = [](auto a, auto b) UKRT_ALWAYS { return a + b; };

// Combines the lanes that are a multiple of Apart from each other. The farthest go first, so that
// rotating the vector by Apart lanes changes no sum.
template <int Apart, auto Combine = kAdd, class V, int Distance = kLanesOf<V> / 2>
UKRT_INLINE V fold_lanes(V v) {
  if constexpr (Distance >= Apart) {
    return fold_lanes<Apart, Combine, V, Distance / 2>(
        Combine(v, shuffle<kLanesOf<V>, across<Distance>>(v, v)));
  }
  return v;
}

// Lane i is the total of vectors[i % Count], for 2 or 4 vectors of 32-bit lanes, which it spoils.
template <auto Combine = kAdd, class V, int Count>
UKRT_INLINE V totals_of(V (&vectors)[Count]) {
  const auto merge = [](V& a, V& b) UKRT_ALWAYS {
    zip_in_groups(a, b);
    a = Combine(a, b);
  };
  if constexpr (Count == 4) {
    merge(vectors[0], vectors[2]);
    merge(vectors[1], vectors[3]);
  }
  merge(vectors[0], vectors[1]);
  return fold_lanes<Count, Combine>(vectors[0]);
}

template <class V, class T, int... I>
UKRT_INLINE V repeat_lane(T value, Indices<I...> /*lanes*/) {
  return V{(static_cast<void>(I), value)...};
}

// A V filled with copies of `value`, whatever the type of its lanes.
template <class V, class T>
UKRT_INLINE V splat(T value) {
  constexpr int kLanes = sizeof(V) / sizeof(T);
  return bits_as<V>(repeat_lane<Vec<T, kLanes>>(value, indices<kLanes>()));
}

template <int Piece, int... I>
UKRT_INLINE auto load_lanes(const Byte* from, Index stride, Indices<I...> /*lanes*/) {
  return Vec<Chunk<Piece>, sizeof...(I)>{load<Chunk<Piece>>(from + I * stride)...};
}

template <class V, int Piece>
UKRT_INLINE V gather_pieces(const Byte* from, Index stride) {
  constexpr int kPieces = sizeof(V) / Piece;
  if constexpr (kPieces == 1) {
    return load<V>(from);
  } else if constexpr (sizeof(V) <= 16) {
    return bits_as<V>(load_lanes<Piece>(from, stride, indices<kPieces>()));
#if !defined(__clang__) && defined(__SIZEOF_INT128__)
  } else if constexpr (Piece == 16) {  // only so does GCC insert them straight from memory
    return []<int... I>(const Byte* first, Index apart, Indices<I...>) {
      return bits_as<V>(Vec<__uint128_t, kPieces>{load<__uint128_t>(first + I * apart)...});
    }(from, stride, indices<kPieces>());
#endif
  } else {
    using Half = Chunk<sizeof(V) / 2>;
    const Half low = gather_pieces<Half, Piece>(from, stride);
    const Half high = gather_pieces<Half, Piece>(from + kPieces / 2 * stride, stride);
    return join_halves<V>(low, high);
  }
}

// A vector from pieces of Piece bytes that lie `stride` bytes apart.
template <class V, int Piece>
UKRT_INLINE V load_pieces(const Byte* from, Index stride) {
  return Piece == sizeof(V) || stride == Piece ? load<V>(from)
                                               : gather_pieces<V, Piece>(from, stride);
}

// The reverse, for pieces of 16 bytes and more.
template <int Piece, class V>
UKRT_INLINE void scatter_pieces(Byte* to, Index stride, V value) {
  if constexpr (sizeof(V) == Piece) {
    store(to, value);
  } else {
    constexpr int kHalf = sizeof(V) / 16;
    const auto whole = bits_as<Chunk<sizeof(V)>>(value);
    scatter_pieces<Piece>(to, stride, shuffle<kHalf, counting_from<0>>(whole, whole));
    scatter_pieces<Piece>(to + Index{sizeof(V)} / Piece / 2 * stride, stride,
                          shuffle<kHalf, counting_from<kHalf>>(whole, whole));
  }
}

// The first Bytes bytes of a vector, and zeros.
template <class V, int Bytes>
UKRT_INLINE V load_first(const Byte* from) {
  if constexpr (Bytes == sizeof(V)) {
    return load<V>(from);
  } else if constexpr (Bytes <= 8) {
    return bits_as<V>(Vec<Chunk<Bytes>, sizeof(V) / Bytes>{load<Chunk<Bytes>>(from)});
  } else {
    using Half = Chunk<sizeof(V) / 2>;
    return join_halves<V>(load_first<Half, Bytes>(from), Half{});
  }
}

}  // namespace
}  // namespace ukrt
