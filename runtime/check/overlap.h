// Whether an output shares memory with an input. Views that only interleave do not.
#pragma once

#include "runtime/check/view.h"

namespace ukrt {

// The bytes that a view touches: `run` of them from first + the sum of i * stride, for each step's
// i up to its `most`.
struct Footprint {
  struct Step {
    uintptr_t stride, most;
  };
  uintptr_t first, last, run;
  Step steps[4];
};

// For footprints whose extents meet. It gives up, with false, on the few that take too long.
bool find_shared_byte(const Footprint& a, const Footprint& b);

namespace {

// For two runs of at least one byte.
UKRT_INLINE bool runs_meet(const void* a, Index a_bytes, const void* b, Index b_bytes) {
  const uintptr_t distance = reinterpret_cast<uintptr_t>(a) - reinterpret_cast<uintptr_t>(b);
  return distance + static_cast<uintptr_t>(a_bytes - 1) <
         static_cast<uintptr_t>(a_bytes + b_bytes - 1);
}

// Of a checked view that is not empty.
template <int Rank>
__attribute__((noinline)) Footprint footprint_of(const View<Rank>& view, int bits) {
  const auto origin = reinterpret_cast<uintptr_t>(origin_of(view, bits));
  const auto run = static_cast<uintptr_t>(bits + 7) / 8;
  Footprint bytes = {origin, origin + run - 1, run, {{0, 0}, {0, 0}, {0, 0}, {0, 0}}};
  UKRT_UNROLL
  for (int d = 0; d < Rank; ++d) {
    // An odd stride of nibbles is a whole number of bytes at every second step.
    const int skip = bits == 4 ? static_cast<int>(view.stride[d] & 1) : 0;
    const Index count = (view.size[d] - 1) >> skip;
    const Index stride = count == 0 ? 0 : bytes_of(view.stride[d], bits << skip);
    bytes.steps[d] = {static_cast<uintptr_t>(magnitude(stride)), static_cast<uintptr_t>(count)};
    bytes.first += static_cast<uintptr_t>(least(stride * count, 0));
    bytes.last += static_cast<uintptr_t>(most(stride * count, 0));
  }
  return bytes;
}

UKRT_INLINE bool overlap(const Footprint& a, const Footprint& b) {
  return a.first <= b.last && b.first <= a.last && find_shared_byte(a, b);
}

}  // namespace
}  // namespace ukrt
