#include "runtime/check/matmul_call.h"

#include <algorithm>
#include <cmath>

#include "runtime/check/mmt4d_call.h"

namespace ukrt {
namespace {

Status find_bounds(const ukrt_matmul_params_t& p, bool is_integer, Bounds& bounds) {
  const bool clamps = (p.flags & UKRT_MATMUL_FLAG_CLAMP) != 0;
  double low = has_bounds(p) ? p.clamp_low : -HUGE_VAL;
  double high = has_bounds(p) ? p.clamp_high : HUGE_VAL;
  // The flag and the bounds come together, unless the bounds are none at all.
  if (!(clamps ? has_bounds(p) && low <= high : low == -HUGE_VAL && high == HUGE_VAL))
    return IREE_UK_STATUS_BAD_CLAMP;
  if (!is_integer) {
    bounds = {bits_as<uint32_t>(static_cast<float>(low)),
              bits_as<uint32_t>(static_cast<float>(high))};
    return kOk;
  }
  if (low > INT32_MAX || high < INT32_MIN) return IREE_UK_STATUS_BAD_CLAMP;
  low = low < INT32_MIN ? INT32_MIN : low;
  high = high > INT32_MAX ? INT32_MAX : high;
  auto first = static_cast<int32_t>(low);
  auto last = static_cast<int32_t>(high);
  first += first < low ? 1 : 0;
  last -= last > high ? 1 : 0;
  bounds = {static_cast<uint32_t>(first), static_cast<uint32_t>(last)};
  return first <= last ? kOk : IREE_UK_STATUS_BAD_CLAMP;
}

Status check_matrices(const ukrt_matrix_t& matrix, int bits, Index rows, Index columns, Index count,
                      Index stride, uint32_t flags, Footprint& bytes) {
  View<3> view = {
      matrix.data, 0, {count, rows, columns}, {stride, matrix.row_stride, matrix.column_stride}};
  if (const Status status = check_reach(view, bits, IREE_UK_FLAG_LITERAL_STRIDES)) return status;
  if (is_forgotten(matrix.row_stride, rows, flags) ||
      is_forgotten(matrix.column_stride, columns, flags)) {
    return IREE_UK_STATUS_ZERO_STRIDE;
  }
  bytes = footprint_of(view, bits);
  return kOk;
}

}  // namespace

Status check_rhs(uint32_t flags, const ukrt_matrix_t& b, Index k, Index n, Index count,
                 Index stride, Footprint& bytes) {
  const Type type = type_of(flags);
  if (is_block_scaled(type)) {
    if (k % IREE_UK_BLOCK_DEPTH != 0) return IREE_UK_STATUS_BAD_BLOCK_LAYOUT;
    k = k / IREE_UK_BLOCK_DEPTH * run_of(traits_of(type).rhs, 0);
  }
  if (const Status status =
          check_matrices(b, traits_of(type).rhs_bits, k, n, count, stride, flags, bytes))
    return status;
  const View<2> columns = {b.data, 0, {n, k}, {b.column_stride, b.row_stride}};
  return is_block_scaled(type) && !has_rows_of_blocks(columns, flags)
             ? IREE_UK_STATUS_BAD_BLOCK_LAYOUT
             : kOk;
}

Status check_matmul(Product& product) {
  const ukrt_matmul_params_t& p = product.p;
  const ukrt_batch_t& batch = product.batch;
  const Type type = type_of(p.flags);
  const uint32_t own_flags =
      UKRT_MATMUL_FLAG_CLAMP | (is_block_scaled(type) ? UKRT_MATMUL_FLAG_A_IS_BF16 : 0);
  if (const Status status = check_mmt4d_flags(p.flags & ~own_flags)) return status;
  if ((batch.count | p.threads) < 0) return IREE_UK_STATUS_NEGATIVE_SIZE;
  if (const Status status = check_mmt4d_sizes(p.m, p.n, p.k)) return status;
  const TypeTraits& traits = traits_of(type);
  product.has_epilogue = p.bias != nullptr || (p.flags & UKRT_MATMUL_FLAG_CLAMP) != 0;
  if (const Status status = find_bounds(p, traits.out == Element::kS32, product.bounds))
    return status;
  product.a = traits.lhs;
  if (is_block_scaled(type)) product.a = (p.flags & UKRT_MATMUL_FLAG_A_IS_BF16) != 0 ? kBf16 : kF32;
  const ukrt_weights_t* const weights = p.weights;
  if (weights != nullptr && !matches(*weights, p, type)) return IREE_UK_STATUS_WEIGHTS_MISMATCH;

  View<3> out = {p.out.data,
                 0,
                 {batch.count, p.m, p.n},
                 {batch.out_stride, p.out.row_stride, p.out.column_stride}};
  if (is_empty(out)) return kOk;
  if (const Status status = check_output(out, traits.out_bits, IREE_UK_FLAG_LITERAL_STRIDES))
    return status;

  Footprint inputs[3];
  Footprint* last = inputs;
  if (p.bias != nullptr) *last++ = footprint_of(View<1>{p.bias, 0, {p.n}, {1}}, 32);
  if (p.k > 0) {
    if (const Status status = check_matrices(p.a, bits_of(product.a), p.m, p.k, batch.count,
                                             batch.a_stride, p.flags, *last++))
      return status;
    if (weights != nullptr) {
      if (batch.b_stride != 0) return IREE_UK_STATUS_WEIGHTS_MISMATCH;
    } else if (const Status status =
                   check_rhs(p.flags, p.b, p.k, p.n, batch.count, batch.b_stride, *last++)) {
      return status;
    }
  }
  const auto is_an_input = [&](const Footprint& written) {
    return std::any_of(inputs, last, [&](const Footprint& read) { return overlap(written, read); });
  };
  const Footprint written = footprint_of(out, traits.out_bits);
  if (is_an_input(written)) return IREE_UK_STATUS_OUTPUT_IS_INPUT;
  if (p.workspace == nullptr || p.workspace_size == 0) return kOk;
  const auto size = static_cast<Index>(std::min<size_t>(p.workspace_size, INTPTR_MAX));
  const Footprint workspace = footprint_of(View<1>{p.workspace, 0, {size}, {1}}, 8);
  return is_an_input(workspace) || overlap(workspace, written) ? IREE_UK_STATUS_OUTPUT_IS_INPUT
                                                               : kOk;
}

}  // namespace ukrt
