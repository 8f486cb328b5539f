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

// Whether a call is plainly valid: it has a row-major out and nothing beyond a bias, and is too
// small to overflow.
UKRT_INLINE bool is_plain(const ukrt_matmul_params_t& p, const Kernel& best) {
  constexpr uint32_t kPlainFlags =
      IREE_UK_FLAG_MMT4D_TYPE_MASK | IREE_UK_FLAG_MMT4D_ACCUMULATE | IREE_UK_FLAG_LITERAL_STRIDES;
  constexpr int kSizeBits = kIndexBits * 5 / 16;
  const auto last = [](Index size) { return static_cast<Index>(static_cast<uintptr_t>(size) - 1); };
  const Index b_strides = p.weights != nullptr ? 0 : p.b.row_stride | p.b.column_stride;
  const Index strides = p.a.row_stride | p.a.column_stride | b_strides | p.out.row_stride;
  if ((bits_beyond(last(p.m) | last(p.n) | last(p.k), kSizeBits) | (p.flags & ~kPlainFlags) |
       bits_beyond(strides, kIndexBits - kSizeBits - 6)) != 0 ||
      p.out.column_stride != 1 || p.out.row_stride < p.n || p.epilogue != nullptr ||
      has_later_fields(p) || has_bounds(p) || p.threads < 0 || p.out.data == nullptr) [[unlikely]] {
    return false;
  }
  const Index out_bytes = (last(p.m) * p.out.row_stride + p.n) * best.out_bytes;
  const auto is_sound = [&](const ukrt_matrix_t& in, Index rows, Index columns,
                            Index bytes) UKRT_ALWAYS {
    if (in.row_stride == 0 || in.column_stride == 0) [[unlikely]] {
      if (is_forgotten(in.row_stride, rows, 0) || is_forgotten(in.column_stride, columns, 0))
        return false;
    }
    const Index reach = last(rows) * in.row_stride + last(columns) * in.column_stride;
    return in.data != nullptr && !runs_meet(p.out.data, out_bytes, in.data, (reach + 1) * bytes);
  };
  return (p.bias == nullptr || !runs_meet(p.out.data, out_bytes, p.bias, 4 * p.n)) &&
         is_sound(p.a, p.m, p.k, best.a_bytes) &&
         (p.weights != nullptr
              ? matches(*p.weights, p, best.type)
              : !is_block(best.lhs) && is_sound(p.b, p.k, p.n, (best.rhs_nibbles + 1) / 2));
}

}  // namespace
}  // namespace ukrt
