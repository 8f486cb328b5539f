#include "runtime/check/matmul_call.h"

#include <algorithm>
#include <initializer_list>

#include "runtime/check/mmt4d_call.h"

namespace ukrt {
namespace {

using Stride = Index ukrt_batch_t::*;

UKRT_INLINE View<4> view_of(const ukrt_matrix_t& matrix, Index rows, Index columns,
                            const ukrt_batch_t& outer, const ukrt_batch_t& inner, Stride stride) {
  return {matrix.data,
          0,
          {outer.count, inner.count, rows, columns},
          {outer.*stride, inner.*stride, matrix.row_stride, matrix.column_stride}};
}

Status check_matrices(View<4> view, int bits, uint32_t flags, Footprint& bytes) {
  if (const Status status = check_reach(view, bits, IREE_UK_FLAG_LITERAL_STRIDES)) return status;
  if (is_forgotten(view.stride[2], view.size[2], flags) ||
      is_forgotten(view.stride[3], view.size[3], flags))
    return IREE_UK_STATUS_ZERO_STRIDE;
  bytes = footprint_of(view, bits);
  return kOk;
}

// Whether it shares a byte with a, b or one of the epilogue's arrays.
bool is_read(const Footprint& written, const Product& product, const Footprint* first,
             const Footprint* last) {
  const auto is_in = [&](const void* data, Index count) {
    return data != nullptr && overlap(written, footprint_of(View<1>{data, 0, {count}, {1}}, 32));
  };
  if (const ukrt_epilogue_t* const e = product.p.epilogue) {
    for (const ukrt_values_t& values :
         {e->a_zero_point, e->b_zero_point, e->row_scale, e->scale, e->float_bias}) {
      if (is_in(values.data, values.count)) return true;
    }
  }
  return is_in(product.p.bias, product.p.n) ||
         std::any_of(first, last, [&](const Footprint& read) { return overlap(written, read); });
}

}  // namespace

Status check_rhs(uint32_t flags, const ukrt_matrix_t& b, Index k, Index n,
                 const ukrt_batch_t& outer, const ukrt_batch_t& inner, Footprint& bytes) {
  const Element element = traits_of(matmul_type_of(flags)).rhs;
  if (is_block(element)) {
    if (k % depth_of(element) != 0) return IREE_UK_STATUS_BAD_BLOCK_LAYOUT;
    k = k / depth_of(element) * format_of(element).block_bytes;
  }
  const View<4> view = view_of(b, k, n, outer, inner, &ukrt_batch_t::b_stride);
  if (const Status status = check_matrices(view, bits_of(element), flags, bytes)) return status;
  const View<2> columns = {b.data, 0, {n, k}, {b.column_stride, b.row_stride}};
  return is_block(element) && !has_rows_of_blocks(columns, flags) ? IREE_UK_STATUS_BAD_BLOCK_LAYOUT
                                                                  : kOk;
}

Status check_matmul(Product& product) {
  const ukrt_matmul_params_t& p = product.p;
  const ukrt_batch_t &outer = product.outer, &inner = product.inner;
  const Type type = matmul_type_of(p.flags);
  const uint32_t own_flags =
      UKRT_MATMUL_FLAG_CLAMP | (is_block_scaled(type) ? UKRT_MATMUL_FLAG_A_IS_BF16 : 0);
  if (const Status status = check_flags(p.flags & ~own_flags, type)) return status;
  if (has_later_fields(p)) return IREE_UK_STATUS_UNKNOWN_FLAGS;
  if ((outer.count | inner.count | p.threads) < 0) return IREE_UK_STATUS_NEGATIVE_SIZE;
  if (const Status status = check_mmt4d_sizes(p.m, p.n, p.k)) return status;
  if (Index outputs = 0; mul_overflows(outer.count, inner.count, &outputs) ||
                         mul_overflows(outputs, p.m, &outputs) ||
                         mul_overflows(outputs, p.n, &outputs))
    return IREE_UK_STATUS_REACH_OVERFLOW;
  if (const Status status = check_epilogue(product)) return status;
  if (p.weights != nullptr && !matches(*p.weights, p, type)) return IREE_UK_STATUS_WEIGHTS_MISMATCH;

  const int out_bits = bits_of(product.epilogue.out);
  View<4> out = view_of({p.out.data, p.out.row_stride, p.out.column_stride}, p.m, p.n, outer, inner,
                        &ukrt_batch_t::out_stride);
  if (is_empty(out)) return kOk;
  if (const Status status = check_output(out, out_bits, IREE_UK_FLAG_LITERAL_STRIDES))
    return status;
  Footprint inputs[2];
  Footprint* last = inputs;
  if (p.k > 0) {
    const View<4> a = view_of(p.a, p.m, p.k, outer, inner, &ukrt_batch_t::a_stride);
    if (const Status status = check_matrices(a, bits_of(product.a), p.flags, *last++))
      return status;
    if (p.weights == nullptr) {
      if (const Status status = check_rhs(p.flags, p.b, p.k, p.n, outer, inner, *last++))
        return status;
    } else if ((outer.count > 1 && outer.b_stride != 0) ||
               (inner.count > 1 && inner.b_stride != 0)) {
      return IREE_UK_STATUS_WEIGHTS_MISMATCH;
    }
  }
  const Footprint written = footprint_of(out, out_bits);
  if (is_read(written, product, inputs, last)) return IREE_UK_STATUS_OUTPUT_IS_INPUT;
  if (p.workspace == nullptr || p.workspace_size == 0) return kOk;
  const auto size = static_cast<Index>(std::min<size_t>(p.workspace_size, INTPTR_MAX));
  const Footprint workspace = footprint_of(View<1>{p.workspace, 0, {size}, {1}}, 8);
  return is_read(workspace, product, inputs, last) || overlap(workspace, written)
             ? IREE_UK_STATUS_OUTPUT_IS_INPUT
             : kOk;
}

}  // namespace ukrt
