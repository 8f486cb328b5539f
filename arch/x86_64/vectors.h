// What the movers of the AVX tiers ask of their vectors.
#pragma once

#include "runtime/core/runs.h"

namespace ukrt {
namespace {

template <int Width>
struct AvxVectors : PlainVectors<Width> {
  // Without VBMI, Clang makes four instructions of a byte shuffle that was written as two.
  template <class V>
  static UKRT_INLINE V settled(V value) {
    __asm__("" : "+v"(value));
    return value;
  }
};

}  // namespace
}  // namespace ukrt
