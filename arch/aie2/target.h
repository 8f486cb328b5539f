// What Peano says without an intrinsic. It includes the intrinsics' header by itself.
#pragma once

#include "runtime/base.h"

// Goes before a loop of `count` turns. A false promise miscompiles, so the host model checks it.
#ifndef UKRT_MIN_TRIPS
#define UKRT_PRAGMA(text) _Pragma(#text)
#define UKRT_MIN_TRIPS(literal, count) UKRT_PRAGMA(clang loop min_iteration_count(literal))
#endif

namespace ukrt::aie2 {
namespace {

constexpr Index kVectorBytes = 32;

// The hardware silently drops the low bits of a vector's address.
template <class... Strides>
UKRT_INLINE bool is_aligned(const Byte* origin, Strides... strides) {
  return ((reinterpret_cast<Index>(origin) | ... | strides) & (kVectorBytes - 1)) == 0;
}

// The host model has its own pair, which checks the address and counts the access.
#ifndef UKRT_AIE2_MODEL
template <class V>
UKRT_INLINE V load_vector(const Byte* from) {
  return *reinterpret_cast<const V*>(from);
}

template <class V>
UKRT_INLINE void store_vector(Byte* to, V value) {
  *reinterpret_cast<V*>(to) = value;
}
#endif

}  // namespace
}  // namespace ukrt::aie2
