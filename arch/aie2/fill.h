// Fill, by vector stores.
#pragma once

#include "arch/aie2/target.h"
#include "runtime/check/tiling.h"

namespace ukrt::aie2 {
namespace {

// Visits each point of the first four dimensions, with its offset in the view's buffer.
template <int Rank, class Visit>
UKRT_INLINE void for_each_point(const View<Rank>& view, Visit visit) {
  const auto& stride = view.stride;
  for (Index a = 0; a < view.size[0]; ++a) {
    for (Index b = 0; b < view.size[1]; ++b) {
      for (Index c = 0; c < view.size[2]; ++c) {
        for (Index d = 0; d < view.size[3]; ++d) {
          visit(view.offset + a * stride[0] + b * stride[1] + c * stride[2] + d * stride[3], a, b,
                c, d);
        }
      }
    }
  }
}

// For a checked view that is not empty. Each contiguous run must begin on a vector's boundary.
UKRT_INLINE Status fill_runs(View<5> view, int bits, uint32_t value) {
  Index run = view.size[4];
  Index strides = 0;
  UKRT_UNROLL
  for (int d = 3; d >= 0; --d) {
    if (view.stride[d] == run) {
      run *= view.size[d];
      view.size[d] = 1;
    }
    strides |= byte_stride(view, d, bits);
  }
  if (!is_aligned(origin_of(view, bits), strides)) return IREE_UK_STATUS_MISALIGNED;

  uint32_t word = value << (32 - bits);
  for (int filled = bits; filled < 32; filled *= 2) word |= word >> filled;
  const v8int32 vector = extract_v8int32(broadcast_s32(static_cast<int32_t>(word)), 0);
  const Index bytes = bytes_of(run, bits);
  const Index vectors = bytes / kVectorBytes;
  for_each_point(view, [&](Index offset, auto...) {
    Byte* const to = address_of(view.buffer, offset, bits);
    if (vectors > 0) {
      UKRT_MIN_TRIPS(1, vectors)
      for (Index v = 0; v < vectors; ++v) store_vector(to + v * kVectorBytes, vector);
    }
    for (Index at = vectors * kVectorBytes; at < bytes; ++at) {
      to[at] = static_cast<Byte>(word >> (at % 4 * 8));
    }
  });
  return kOk;
}

UKRT_INLINE Status fill(const iree_uk_fill_params_t& p) {
  View<5> view;
  if (const Status status = check_fill(p, view)) return status;
  if (is_empty(view)) return kOk;
  const int bits = static_cast<int>(element_bytes_of(p.flags)) * 8;
  return fill_runs(view, bits, static_cast<uint32_t>(p.value));
}

}  // namespace
}  // namespace ukrt::aie2
