// Checks the parameters of a whole matmul.
#pragma once

#include "runtime/check/overlap.h"
#include "runtime/gemm/product.h"

namespace ukrt {

// Of the product's `p` and batch. They fill in its `epilogue`.
Status check_matmul(Product& product);
Status check_epilogue(Product& product);

// Of a batch of matrices that is not empty.
Status check_rhs(uint32_t flags, const ukrt_matrix_t& b, Index k, Index n,
                 const ukrt_batch_t& outer, const ukrt_batch_t& inner, Footprint& bytes);

namespace {

UKRT_INLINE bool has_bounds(const ukrt_matmul_params_t& p) {
  return (bits_as<uint64_t>(p.clamp_low) | bits_as<uint64_t>(p.clamp_high)) != 0;
}

UKRT_INLINE bool has_later_fields(const ukrt_matmul_params_t& p) {
  return (p.reserved[0] | p.reserved[1] | p.reserved[2] | p.reserved[3]) != 0;
}

// The elements of `a`, as the caller holds them.
constexpr Element a_of(Type type, uint32_t flags) {
  if (!is_block_scaled(type)) return traits_of(type).lhs;
  return (flags & UKRT_MATMUL_FLAG_A_IS_BF16) != 0 ? kBf16 : kF32;
}

UKRT_INLINE bool matches(const ukrt_weights_t& weights, const ukrt_matmul_params_t& p, Type type) {
  return element_of(weights) == traits_of(type).rhs && weights.k == p.k && weights.n == p.n;
}

}  // namespace
}  // namespace ukrt
