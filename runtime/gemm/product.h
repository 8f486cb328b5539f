// A whole matmul as the driver takes it: its kernel, its job and its plan.
#pragma once

#include "runtime/gemm/costs.h"
#include "runtime/gemm/drive.h"
#include "runtime/gemm/source.h"
#include "runtime/gemm/weights.h"
#include "runtime/kernel/select.h"
#include "runtime/simd/epilogue.h"

namespace ukrt {

struct Product {
  ukrt_matmul_params_t p;
  ukrt_batch_t outer, inner;
  CpuBits cpu;
  const Patches* patches = nullptr;  // in place of the strides of p.a, which are zeros
  Element a;                         // as the caller holds it
  Epilogue epilogue;
  const Kernel* best;          // the type's first row of kMatmulTiers
  bool is_transposed = false;  // by arrange
  // From plan_product.
  Values bias_in_kernel;         // unless the strip is finished anyway
  bool has_epilogue;             // beyond that
  bool adds_old_last;            // the old output must not be scaled with the sums
  bool sums_rows, sums_columns;  // for zero points
  Job whole;                     // of the batch's first product, less the operands that are copied
  Plan plan;
};

// Makes it one that only converts.
void make_plain(Epilogue& e, Element sum, Element out);
bool is_given(const Values* terms, Term term);

// Folds the batch into rows, and transposes the product, where that is quicker.
void arrange(Product& product, const Caches& caches);

// select_kernel, where that takes a search.
const Kernel* search_for_kernel(const ukrt_matmul_params_t& p, const Kernel& best, CpuBits cpu);

// False if this CPU has no kernel for the weights.
bool plan_product(Product& product, const Caches& caches);

// Shares it among threads, and gives them their workspace. With a `query` it only counts them.
Status run_product(const Product& product, ukrt_matmul_plan_t* query);

namespace {

constexpr ukrt_batch_t kSingle = {1, 0, 0, 0};

constexpr Index items_of(const Product& product) {
  return product.outer.count * product.inner.count;
}

// kPacked stands for strides that no kernel can read.
constexpr Layout layout_of(const ukrt_matrix_t& b, Index n) {
  if (b.row_stride == 1 && (b.column_stride != 1 || n == 1)) return Layout::kColumns;
  return b.column_stride == 1 ? Layout::kRows : Layout::kPacked;
}

// Which of its layouts a kernel of any size without a matrix unit takes, for a plain b.
UKRT_INLINE const Kernel& in_best_layout(const Kernel& kernel, const ukrt_matmul_params_t& p) {
  if (kernel.layout != Layout::kPacked) __builtin_unreachable();  // a type's first row is
  const Layout layout = layout_of(p.b, p.n);
  if (prefers_dots(kernel, p, layout)) return in_layout(kernel, Layout::kColumns);
  if (layout == Layout::kRows) return in_layout(kernel, layout);
  // Columns are widened as they are transposed, but a kernel that reads those has no 16-bit output.
  return in_layout(kernel, layout == Layout::kColumns && kernel.out_bytes == 4 ? Layout::kRepacked
                                                                               : Layout::kPacked);
}

constexpr bool needs_search(const ukrt_matmul_params_t& p, const Kernel& best) {
  return best.has_matrix_unit ||
         (p.weights != nullptr ? p.weights->kernel != &best : best.lanes == 0);
}

// Given the type's `best` row of kMatmulTiers. Null if none reads the weights.
UKRT_INLINE const Kernel* select_kernel(const ukrt_matmul_params_t& p, const Kernel& best,
                                        CpuBits cpu) {
  if (needs_search(p, best)) return search_for_kernel(p, best, cpu);
  return p.weights != nullptr ? &best : &in_best_layout(best, p);
}

// Whether the kernel cannot read an operand where it lies, or only too slowly. `a` is as the caller
// holds it.
UKRT_INLINE bool must_copy_lhs(const ukrt_matmul_params_t& p, const Kernel& kernel, Element a) {
  if (kernel.lhs != a || (kernel.gathers_rows && p.n > kFewTiles * kernel.nr)) return true;
  // A kernel of whole steps needs the last one padded with zeros.
  if (kernel.lanes == 0) return p.a.column_stride != 1 || (p.k & (kernel.kr - 1)) != 0;
  return p.a.column_stride != 1 && (kernel.kr != 1 || !suits_strips(p));
}

UKRT_INLINE bool must_copy_rhs(const ukrt_matmul_params_t& p, const Kernel& kernel) {
  if (p.weights != nullptr) return false;
  const Layout layout = layout_of(p.b, p.n);
  if (kernel.lanes != 0) return kernel.layout == Layout::kPacked || kernel.layout != layout;
  // Steps of one row lie in a row-major b as they do in tiles.
  return layout != Layout::kRows || kernel.kr != 1 || p.m > kShallowRows;
}

// The job of a row-major out, and of an a and a b that lie as the kernel reads them. All rows are
// one tile, unless the kernel takes only whole tiles: then the last tile and step are padded.
UKRT_INLINE Job job_in_place(const ukrt_matmul_params_t& p, const Kernel& kernel) {
  Job job = {};
  job.lhs = {static_cast<const Byte*>(p.a.data), 0, p.a.column_stride * kernel.lhs_row_bytes,
             p.a.row_stride * kernel.lhs_bytes};
  job.out = {static_cast<Byte*>(p.out.data), 0, kernel.nr * kernel.out_bytes,
             p.out.row_stride * kernel.out_bytes};
  job.m = job.m0 = p.m;
  job.n = p.n >> kernel.nr_shift;
  job.k = p.k >> kernel.kr_shift;
  job.n_rest = p.n & (kernel.nr - 1);
  job.k_rest = (p.k & (kernel.kr - 1)) * kernel.lhs_bytes;
  job.accumulate = (p.flags & IREE_UK_FLAG_MMT4D_ACCUMULATE) != 0;
  job.narrow_out = kernel.out_bytes == 2;
  if (p.weights != nullptr) {
    use_packed_rhs(kernel, p.weights->tiles, p.weights->steps, job);
  } else {
    const Index element = kernel.rhs_nibbles / 2;
    job.last_step = p.b.row_stride * element << kernel.kr_shift;
    job.rhs = {static_cast<const Byte*>(p.b.data), p.b.column_stride * element << kernel.nr_shift,
               job.last_step};
    job.last_rhs = job.rhs.data + job.n * job.rhs.tile;
  }
  if (kernel.lanes != 0) return job;
  job.n += job.n_rest != 0 ? 1 : 0;
  job.k = steps_of(job);
  job.n_rest = job.k_rest = 0;
  job.m0 = kernel.mr;
  job.lhs.tile = job.m0 * job.lhs.row;
  job.out.down = job.m0 * job.out.row;
  return job;
}

}  // namespace
}  // namespace ukrt
