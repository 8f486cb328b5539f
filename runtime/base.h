// The few words that all of the core shares. It may use no C or C++ library.
//
// Functions in headers sit in unnamed namespaces, and shared structs have no member functions.
// Files are built with different instruction sets, and the linker would otherwise keep one copy of
// each inline function, perhaps one that this CPU cannot run.
#pragma once

#include "ukrt/ukernel.h"

#ifdef __OPTIMIZE__
#define UKRT_ALWAYS __attribute__((always_inline))
#else
#define UKRT_ALWAYS
#endif
#define UKRT_INLINE inline UKRT_ALWAYS

// Goes before a loop of constant length whose arrays must end up in registers.
#define UKRT_UNROLL _Pragma("GCC unroll 64")
// Goes before a loop whose body already fills the registers.
#define UKRT_NO_UNROLL _Pragma("GCC unroll 1")

namespace ukrt {

using Index = iree_uk_index_t;
using Byte = unsigned char;
using Status = int;
using CpuBits = uint64_t;

namespace {

constexpr Status kOk = IREE_UK_STATUS_OK;
constexpr Index kCacheLine = 64;
constexpr Index kPageBytes = 4096;  // the least
constexpr int kIndexBits = 8 * sizeof(Index);

constexpr Index least(Index a, Index b) { return a < b ? a : b; }
constexpr Index most(Index a, Index b) { return a < b ? b : a; }
constexpr Index magnitude(Index a) { return a < 0 ? -a : a; }
// For a >= 0 and b > 0.
constexpr Index ceil_div(Index a, Index b) { return a / b + (a % b != 0 ? 1 : 0); }
constexpr Index round_up(Index a, Index b) { return ceil_div(a, b) * b; }
// The same without its division, where b is a power of two.
constexpr Index align_up(Index a, Index b) { return (a + b - 1) & -b; }
// Not zero if `a` is negative or needs more than `bits` bits.
constexpr uintptr_t bits_beyond(Index a, int bits) { return static_cast<uintptr_t>(a) >> bits; }
// For a > 0.
constexpr int floor_log2(uint32_t a) { return 31 - __builtin_clz(a); }

// __builtin_mul_overflow for Index or uintptr_t, which a build may do without. `a` is not negative.
#ifndef UKRT_NO_MUL_OVERFLOW
template <class T>
UKRT_INLINE constexpr bool mul_overflows(T a, T b, T* product) {
  return __builtin_mul_overflow(a, b, product);
}
#else
template <class T>
constexpr T kMost = static_cast<T>(static_cast<T>(-1) < T{0} ? INTPTR_MAX : UINTPTR_MAX);

// In halves, since Clang turns a wider product or a division back into the builtin. One copy serves
// every caller, as such a build has little program memory.
template <class T>
__attribute__((noinline)) constexpr bool overflows_in_halves(T a, T b) {
  constexpr int kHalf = kIndexBits / 2;
  const bool negative = b < T{0};
  const auto x = static_cast<uintptr_t>(a);
  const uintptr_t y = negative ? 0 - static_cast<uintptr_t>(b) : static_cast<uintptr_t>(b);
  const uintptr_t small = x < y ? x : y, large = x < y ? y : x;
  const uintptr_t upper = (large >> kHalf) * small + ((large << kHalf >> kHalf) * small >> kHalf);
  return (small | upper) >> kHalf != 0 || x * y > uintptr_t{kMost<T>} + (negative ? 1 : 0);
}

template <class T>
UKRT_INLINE constexpr bool mul_overflows(T a, T b, T* product) {
  *product = static_cast<T>(static_cast<uintptr_t>(a) * static_cast<uintptr_t>(b));
  if (!__builtin_constant_p(a)) return overflows_in_halves(a, b);
  return a != 0 && (b > kMost<T> / a || b < ~kMost<T> / a);
}
#endif

template <class T>
constexpr void exchange(T& a, T& b) {
  const T was_a = a;
  a = b;
  b = was_a;
}

template <class To, class From>
UKRT_INLINE To bits_as(From from) {
  return __builtin_bit_cast(To, from);
}

// Neither needs alignment.
template <class T>
UKRT_INLINE T load(const void* from) {
  T value;
  __builtin_memcpy(&value, from, sizeof(T));
  return value;
}

template <class T>
UKRT_INLINE void store(void* to, T value) {
  __builtin_memcpy(to, &value, sizeof(T));
}

template <int... I>
struct Indices {};

template <int Count, int... I>
constexpr auto indices() {
  if constexpr (Count == 0)
    return Indices<I...>{};
  else
    return indices<Count - 1, Count - 1, I...>();
}

// Hides where a value came from, so that the compiler cannot trade our loads for shuffles or our
// loops for a call to memcpy. Emits no instruction, and a build may turn it off.
template <class T>
UKRT_INLINE T opaque(T value) {
#ifndef UKRT_NO_INLINE_ASM
  __asm__("" : "+r"(value));
#endif
  return value;
}

}  // namespace
}  // namespace ukrt
