// Turns mmt4d's parameters into checked views, and those into a kernel's job.
#pragma once

#include "runtime/check/view.h"
#include "runtime/kernel/kernel.h"

namespace ukrt {

struct Mmt4dCall {
  View<4> lhs, rhs, out;
  Type type;
  int32_t k0;
  bool accumulate;
};

namespace {

constexpr uint32_t kMmt4dFlags = IREE_UK_FLAG_MMT4D_TYPE_MASK | IREE_UK_FLAG_MMT4D_ACCUMULATE |
                                 IREE_UK_FLAG_MMT4D_ALLOW_GENERIC_FALLBACK_TILE_FUNCTION |
                                 IREE_UK_FLAG_MMT4D_SKIP_INTERMEDIATE_ROUNDINGS |
                                 IREE_UK_FLAG_MMT4D_ROUND_EACH_STEP | IREE_UK_FLAG_LITERAL_STRIDES;

constexpr Status check_flags(uint32_t flags, Type type) {
  if (type == Type::kNone) return IREE_UK_STATUS_UNKNOWN_TYPE;
  return (flags & ~kMmt4dFlags) != 0 ? IREE_UK_STATUS_UNKNOWN_FLAGS : kOk;
}

constexpr Status check_mmt4d_flags(uint32_t flags) { return check_flags(flags, type_of(flags)); }

constexpr Status check_mmt4d_sizes(Index m, Index n, Index k) {
  if ((m | n | k) < 0) return IREE_UK_STATUS_NEGATIVE_SIZE;
  return (m | n | k) >> 30 > 1 ? IREE_UK_STATUS_SIZE_TOO_LARGE : kOk;
}

// No byte may be shared between rows, tiles or the outside.
UKRT_INLINE bool keeps_bytes_whole(const View<4>& view) {
  const int paired = view.stride[3] == 1 ? 3 : 2;
  const Index must_be_even =
      view.offset | view.stride[0] | view.stride[1] | view.stride[5 - paired] | view.size[paired];
  return view.stride[paired] == 1 && (must_be_even & 1) == 0;
}

// One of the IREE_UK_ROUTE_GATHER_* causes, or IREE_UK_ROUTE_DIRECT if a kernel can work in place.
UKRT_INLINE int route_of_strides(const Mmt4dCall& call) {
  constexpr auto has_stride = [](const View<4>& view, int d, Index stride) {
    return view.size[d] == 1 || view.stride[d] == stride;
  };
  if (!has_stride(call.lhs, 3, 1)) return IREE_UK_ROUTE_GATHER_LHS;
  if (!has_stride(call.rhs, 3, 1) || !has_stride(call.rhs, 2, call.rhs.size[3])) {
    return IREE_UK_ROUTE_GATHER_RHS;
  }
  return has_stride(call.out, 3, 1) ? IREE_UK_ROUTE_DIRECT : IREE_UK_ROUTE_GATHER_OUT;
}

// Fills in `call`. If its output is empty, nothing else in it has been checked; if K is 0, its
// inputs have not.
UKRT_INLINE Status check_mmt4d(const iree_uk_mmt4d_params_t& p, Mmt4dCall& call) {
  if (const Status status = check_mmt4d_flags(p.flags)) return status;
  if (const Status status = check_mmt4d_sizes(p.M, p.N, p.K)) return status;
  if (!is_tile_size(p.M0) || !is_tile_size(p.N0) || !is_tile_size(p.K0)) {
    return IREE_UK_STATUS_BAD_TILE;
  }
  const Type type = type_of(p.flags);
  if (is_block_scaled(type) && (p.K0 != IREE_UK_BLOCK_DEPTH || (p.N0 != 8 && p.N0 != 16))) {
    return IREE_UK_STATUS_BAD_BLOCK_LAYOUT;
  }
  call.lhs = {p.lhs_buffer,
              p.lhs_offset,
              {p.M, p.K, p.M0, run_of(traits_of(type).lhs, p.K0)},
              {p.lhs_stride0, p.lhs_stride1, p.lhs_stride2, p.lhs_stride3}};
  call.rhs = {p.rhs_buffer,
              p.rhs_offset,
              {p.N, p.K, p.N0, run_of(traits_of(type).rhs, p.K0)},
              {p.rhs_stride0, p.rhs_stride1, p.rhs_stride2, p.rhs_stride3}};
  call.out = {p.out_buffer,
              p.out_offset,
              {p.M, p.N, p.M0, p.N0},
              {p.out_stride0, p.out_stride1, p.out_stride2, p.out_stride3}};
  call.type = type;
  call.k0 = p.K0;
  call.accumulate = (p.flags & IREE_UK_FLAG_MMT4D_ACCUMULATE) != 0;
  if (p.M == 0 || p.N == 0) return kOk;

  const TypeTraits& traits = traits_of(type);
  if (const Status status = check_output(call.out, traits.out_bits, p.flags)) {
    const bool untouched = p.K == 0 && call.accumulate;
    return untouched && status == IREE_UK_STATUS_NULL_POINTER ? kOk : status;
  }
  if (p.K == 0) return kOk;
  if (const Status status = check_input(call.lhs, traits.lhs_bits, p.flags)) return status;
  if (const Status status = check_input(call.rhs, traits.rhs_bits, p.flags)) return status;
  if (traits.rhs_bits == 4 && !keeps_bytes_whole(call.rhs)) return IREE_UK_STATUS_SPLIT_BYTE;
  if (is_block_scaled(type) && route_of_strides(call) != IREE_UK_ROUTE_DIRECT) {
    return IREE_UK_STATUS_BAD_BLOCK_LAYOUT;
  }
  return kOk;
}

// For a checked call that has work to do.
UKRT_INLINE Job job_of(const Mmt4dCall& call) {
  const TypeTraits& traits = traits_of(call.type);
  const auto lhs = [&](int d) { return byte_stride(call.lhs, d, traits.lhs_bits); };
  const auto rhs = [&](int d) { return byte_stride(call.rhs, d, traits.rhs_bits); };
  const auto out = [&](int d) { return byte_stride(call.out, d, traits.out_bits); };
  return {.lhs = {origin_of(call.lhs, traits.lhs_bits), lhs(0), lhs(1), lhs(2)},
          .rhs = {origin_of(call.rhs, traits.rhs_bits), rhs(0), rhs(1)},
          .out = {origin_of(call.out, traits.out_bits), out(0), out(1), out(2)},
          .m = call.out.size[0] * call.out.size[2],
          .m0 = call.out.size[2],
          .n = call.out.size[1],
          .k = call.lhs.size[1],
          .accumulate = call.accumulate,
          .narrow_out = traits.out_bits == 16};
}

}  // namespace
}  // namespace ukrt
