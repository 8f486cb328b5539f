// What the AVX tiers' vectors share.
#pragma once

#include <immintrin.h>

#include "runtime/simd/portable.h"

namespace ukrt {
namespace {

template <int Lanes>
struct AvxSimd : PortableSimd<Lanes> {
  // Without VBMI, Clang makes four instructions of a byte shuffle that was written as two.
  template <class V>
  static UKRT_INLINE V settled(V value) {
    __asm__("" : "+v"(value));
    return value;
  }
};

}  // namespace
}  // namespace ukrt
