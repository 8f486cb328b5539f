#include "runtime/gemm/product.h"

namespace ukrt {
namespace {

// The bits of each term where it is not given. A bias of -0 changes no zero's sign.
constexpr uint32_t kNeutral[kTermCount] = {0, 0, 0x3F800000, 0x80000000};

// Decides which of the epilogue's stages need a pass over the sums, and which the kernel can do.
void plan_epilogue(Product& product, const Kernel& kernel) {
  const Epilogue& e = product.epilogue;
  const Element own_out = traits_of(kernel.type).out;
  const Term bias = e.sum == kS32 ? kSumBias : kBias;
  const bool kernel_adds_bias = kernel.lanes != 0 && e.columns[bias].step != 0;
  product.bias_in_kernel = kernel_adds_bias ? e.columns[bias] : Values{};
  product.has_epilogue = e.clamps || e.activation != 0 || e.out != own_out || e.out_scale != 0;
  for (int i = 0; i < kTermCount; ++i) {
    const auto term = static_cast<Term>(i);
    product.has_epilogue |= is_given(e.rows, term) ||
                            (is_given(e.columns, term) && !(term == bias && kernel_adds_bias));
  }
  product.sums_rows = is_given(e.columns, kZeroPoint);
  product.sums_columns = is_given(e.rows, kZeroPoint);
  product.adds_old_last =
      (product.p.flags & IREE_UK_FLAG_MMT4D_ACCUMULATE) != 0 && e.in_floats &&
      (e.sum == kS32 || is_given(e.rows, kScale) || is_given(e.columns, kScale));
}

}  // namespace

void make_plain(Epilogue& e, Element sum, Element out) {
  for (int term = 0; term < kTermCount; ++term)
    e.rows[term] = e.columns[term] = {reinterpret_cast<const Byte*>(&kNeutral[term]), 0, 0};
  e.row_sums = {reinterpret_cast<const Byte*>(&kNeutral[kZeroPoint]), 0, 0};
  e.column_sums = nullptr;
  e.depth = 0;
  e.sum = sum;
  e.out = out;
  e.in_floats = sum != kS32 || out != kS32;
  e.clamps = false;
  e.low = e.in_floats ? bits_as<uint32_t>(-__builtin_inff()) : static_cast<uint32_t>(INT32_MIN);
  e.high = e.in_floats ? bits_as<uint32_t>(__builtin_inff()) : INT32_MAX;
  e.activation = UKRT_ACTIVATION_NONE;
  e.out_scale = 0;
  e.out_zero_point = 0;
}

bool is_given(const Values* terms, Term term) {
  return terms[term].data != reinterpret_cast<const Byte*>(&kNeutral[term]);
}

const Kernel* search_for_kernel(const ukrt_matmul_params_t& p, const Kernel& best, CpuBits cpu) {
  const Layout layout = p.weights != nullptr ? Layout::kRows : layout_of(p.b, p.n);
  const bool has_unit = best.has_matrix_unit && best.lanes != 0;
  const bool wants_vectors = has_unit && !prefers_matrix_unit(best, p, layout);
  if (p.weights != nullptr) {
    const auto serves = [&](const Kernel& kernel) {
      return can_read(kernel, *p.weights) && !(wants_vectors && kernel.has_matrix_unit);
    };
    return find_kernel(kMatmulTiers, best.type, cpu, serves).kernel;
  }
  if (static_cast<int>(best.type) >= kMmt4dTypeCount || (has_unit && !wants_vectors)) return &best;
  // A few rows do not repay a copy of b, if a lower tier can read it where it lies.
  if (wants_vectors || (best.gathers_rows && p.m <= kOneBlockRows && layout != Layout::kPacked)) {
    const auto serves = [](const Kernel& row) { return row.lanes != 0 && !row.has_matrix_unit; };
    if (const Kernel* const any = find_kernel(kMatmulTiers, best.type, cpu, serves).kernel)
      return &in_best_layout(*any, p);
  }
  return find_best_tile(best.type, p.n, p.k, cpu).kernel;
}

bool plan_product(Product& product, const Caches& caches) {
  ukrt_matmul_params_t p = product.p;
  const Kernel* const found = select_kernel(p, *product.best, product.cpu);
  if (found == nullptr) return false;
  const Kernel& kernel = *found;
  plan_epilogue(product, kernel);
  if (product.adds_old_last) p.flags &= ~IREE_UK_FLAG_MMT4D_ACCUMULATE;

  Problem problem = {p.m, p.m, p.n, steps_in(kernel, p.k), true};
  problem.copies_lhs = product.patches != nullptr || must_copy_lhs(p, kernel, product.a);
  problem.copies_rhs = must_copy_rhs(p, kernel);
  if (p.weights != nullptr) {
    problem.rhs_stride = p.weights->steps * kernel.rhs_tile_bytes;
  } else {
    problem.rhs_layout = layout_of(p.b, p.n);
    problem.rhs_count = product.inner.b_stride != 0 ? items_of(product) : 1;
    const bool by_rows = problem.rhs_layout == Layout::kRows;
    problem.rhs_stride = (by_rows ? p.b.row_stride : p.b.column_stride) * (kernel.rhs_nibbles / 2);
  }
  problem.buffers_sums = p.out.column_stride != 1 || product.adds_old_last ||
                         bits_of(product.epilogue.out) != 8 * kernel.out_bytes;
  problem.narrow_out = kernel.out_bytes == 2;
  problem.accumulates = (p.flags & IREE_UK_FLAG_MMT4D_ACCUMULATE) != 0;
  problem.has_epilogue = product.has_epilogue;
  problem.adds_old_last = product.adds_old_last;
  problem.sums_lines = product.sums_rows || (product.sums_columns && p.weights == nullptr);
  problem.limits_chains =
      product.epilogue.sum == kF32 && (traits_of(kernel.type).flags & kEachStep) == 0;
  product.plan = plan_for(problem, kernel, caches);

  // The job does not lead into operands that are copied.
  if (problem.copies_lhs) p.a = {nullptr, 0, 0};
  if (problem.copies_rhs) p.b = {nullptr, 0, 0};
  if (problem.buffers_sums) p.out = {nullptr, 0, 0};
  product.whole = job_in_place(p, kernel);
  if (problem.buffers_sums) product.whole.out.across = 0;
  return true;
}

}  // namespace ukrt
