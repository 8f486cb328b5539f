// Puts a checked product in its quickest form, before it is planned.
#include "runtime/gemm/product.h"

namespace ukrt {
namespace {

bool varies_by_item(const Values (&terms)[kTermCount]) {
  return (terms[0].per_item | terms[1].per_item | terms[2].per_item | terms[3].per_item) != 0;
}

// Products that share their b, and whose rows follow on evenly, are one taller product.
void fold_into_rows(Product& product, ukrt_batch_t& batch) {
  ukrt_matmul_params_t& p = product.p;
  Epilogue& e = product.epilogue;
  if (batch.count == 1 || batch.b_stride != 0 || batch.count > INT32_MAX / p.m ||
      varies_by_item(e.columns))
    return;
  for (const Values& values : e.rows) {
    // Values that go by the item are in the order of the batch, so only its last dimension folds.
    const bool is_last = &batch == &product.inner || product.inner.count == 1;
    if (values.step != 0 && (values.per_item == 0 || !is_last)) return;
  }
  const auto follows_on = [&](Index row_stride, Index stride) {
    return p.m == 1 || (stride % p.m == 0 && stride / p.m == row_stride);
  };
  if (!follows_on(p.a.row_stride, batch.a_stride) ||
      !follows_on(p.out.row_stride, batch.out_stride))
    return;
  p.a.row_stride = batch.a_stride / p.m;
  p.out.row_stride = batch.out_stride / p.m;
  p.m *= batch.count;
  for (Values& values : e.rows) values.per_item *= batch.count;
  batch = kSingle;
}

// A stride that is never taken may be anything. These values cannot overflow, and count as dense.
void settle_unused_strides(ukrt_matmul_params_t& p) {
  if (p.m == 1) p.a.row_stride = p.out.row_stride = 0;
  if (p.n == 1) p.b.column_stride = p.out.column_stride = 1;
  if (p.k == 1) p.a.column_stride = p.b.row_stride = 1;
}

// out' = b' * a'.
void transpose(ukrt_matmul_params_t& p) {
  const ukrt_matrix_t a = p.a;
  p.a = {p.b.data, p.b.column_stride, p.b.row_stride};
  p.b = {a.data, a.column_stride, a.row_stride};
  exchange(p.out.row_stride, p.out.column_stride);
  exchange(p.m, p.n);
  settle_unused_strides(p);
}

// In the units of tuning.h.
float cost_of(const ukrt_matmul_params_t& p, const Kernel& best, const Caches& caches) {
  const Costs costs = costs_of(best, p, layout_of(p.b, p.n));
  const auto rows = static_cast<float>(p.m);
  float cost = best.lanes != 0 && costs.dots < costs.outer ? costs.dots : costs.outer;
  const float lhs_words = rows * static_cast<float>(p.k >> best.kr_shift);
  if (4 * lhs_words > static_cast<float>(caches.l2))
    cost += kReadCost * lhs_words / static_cast<float>(lanes_of(best));
  if (p.out.column_stride == 1) return cost;
  return cost + 2 * kCopyCallCost +
         rows * (kScatterRowCost + kScatterCost * static_cast<float>(p.n));
}

void transpose_if_quicker(Product& product, const Caches& caches) {
  const TypeTraits& traits = traits_of(matmul_type_of(product.p.flags));
  if (traits.lhs != traits.rhs) return;
  ukrt_matmul_params_t plain = product.p;
  if (const ukrt_weights_t* const weights = plain.weights) {
    // Packed as columns, or as one panel whose steps are single rows, they are a plain matrix.
    const Kernel& kernel = *weights->kernel;
    if (kernel.layout == Layout::kColumns) {
      plain.b = {weights->tiles, 1, weights->steps * kernel.kr};
    } else if (kernel.kr == 1 && plain.n <= kernel.nr) {
      plain.b = {weights->tiles, align_up(plain.n, lanes_of(kernel)), 1};
    } else {
      return;
    }
    plain.weights = nullptr;
  }
  ukrt_matmul_params_t other = plain;
  transpose(other);
  const Kernel& best = *product.best;
  if (cost_of(other, best, caches) * kTransposedMargin >= cost_of(plain, best, caches)) return;
  product.p = other;
  product.is_transposed = true;
  exchange(product.outer.a_stride, product.outer.b_stride);
  exchange(product.inner.a_stride, product.inner.b_stride);
  for (int term = 0; term < kTermCount; ++term)
    exchange(product.epilogue.rows[term], product.epilogue.columns[term]);
}

// With no depth there is still an epilogue, so the kernels sum a step of zeros.
void give_depth(Product& product) {
  static constexpr uint32_t kZero = 0;
  ukrt_matmul_params_t& p = product.p;
  const Element rhs = traits_of(matmul_type_of(p.flags)).rhs;
  p.k = is_block(rhs) ? depth_of(rhs) : 1;
  p.a = p.b = {&kZero, 0, 0};
  p.weights = nullptr;
  product.patches = nullptr;
  product.outer.a_stride = product.outer.b_stride = product.inner.a_stride =
      product.inner.b_stride = 0;
}

void fold_batch(Product& product) {
  ukrt_batch_t* const batches[] = {&product.inner, &product.outer, &product.inner};
  for (ukrt_batch_t* batch : batches) {
    if (batch->count == 1) *batch = kSingle;
    fold_into_rows(product, *batch);
  }
  settle_unused_strides(product.p);
}

}  // namespace

void arrange(Product& product, const Caches& caches) {
  if (product.p.k == 0) give_depth(product);
  if (product.patches != nullptr) return;
  fold_batch(product);
  transpose_if_quicker(product, caches);
  fold_batch(product);
}

}  // namespace ukrt
