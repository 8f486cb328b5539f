// Checks the parameters of a whole matmul.
#pragma once

#include "runtime/check/overlap.h"
#include "runtime/gemm/product.h"

namespace ukrt {

// Of the product's `p` and `batch`. Fills in its `a`, `bounds` and `has_epilogue`.
Status check_matmul(Product& product);

// Of `count` matrices that lie `stride` apart, and are not empty.
Status check_rhs(uint32_t flags, const ukrt_matrix_t& b, Index k, Index n, Index count,
                 Index stride, Footprint& bytes);

namespace {

UKRT_INLINE bool has_bounds(const ukrt_matmul_params_t& p) {
  return (bits_as<uint64_t>(p.clamp_low) | bits_as<uint64_t>(p.clamp_high)) != 0;
}

UKRT_INLINE bool matches(const ukrt_weights_t& weights, const ukrt_matmul_params_t& p, Type type) {
  return element_of(weights) == traits_of(type).rhs && weights.k == p.k && weights.n == p.n;
}

}  // namespace
}  // namespace ukrt
