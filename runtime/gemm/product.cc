#include "runtime/gemm/product.h"

namespace ukrt {

bool plan_product(Product& product, const Caches& caches) {
  ukrt_matmul_params_t p = product.p;
  const Kernel* const found = select_kernel(
      p, *find_first(kHostedTiers, type_of(p.flags), product.cpu).kernel, product.cpu);
  if (found == nullptr) return false;
  const Kernel& kernel = *found;
  const bool any_size = kernel.lanes != 0;

  Problem problem = {p.m, p.m, p.n, ceil_div(p.k, kernel.kr), true};
  // A kernel of whole steps needs the last one padded with zeros.
  problem.copies_lhs = p.a.column_stride != 1 || kernel.lhs != product.a ||
                       (!any_size && (p.k & (kernel.kr - 1)) != 0) ||
                       (kernel.gathers_rows && p.n > kFewTiles * kernel.nr);
  if (p.weights != nullptr) {
    problem.rhs_stride = p.weights->steps * kernel.rhs_tile_bytes;
  } else {
    problem.rhs_layout = layout_of(p.b, p.n);
    const bool by_rows = problem.rhs_layout == Layout::kRows;
    problem.rhs_stride = (by_rows ? p.b.row_stride : p.b.column_stride) * (kernel.rhs_nibbles / 2);
    // Steps of one row lie in a row-major b as they do in tiles.
    problem.copies_rhs =
        any_size ? kernel.layout == Layout::kPacked || kernel.layout != problem.rhs_layout
                 : !by_rows || kernel.kr != 1 || p.m > kShallowRows;
  }
  problem.buffers_sums = p.out.column_stride != 1;
  problem.narrow_out = kernel.out_bytes == 2;
  problem.accumulates = (p.flags & IREE_UK_FLAG_MMT4D_ACCUMULATE) != 0;
  problem.has_epilogue = product.has_epilogue;
  product.plan = plan_for(problem, kernel, caches);

  // The job does not lead into operands that are copied.
  if (problem.copies_lhs) p.a = {nullptr, 0, 0};
  if (problem.copies_rhs) p.b = {nullptr, 0, 0};
  Job& job = product.whole = job_in_place(p, kernel);
  if (problem.copies_lhs) job.lhs.step = 0;
  if (problem.buffers_sums) job.out.across = 0;
  if (!any_size) {  // the last tile and step are padded, and a tile of rows is one strip
    job.n = ceil_div(p.n, kernel.nr);
    job.k = problem.steps;
    job.n_rest = job.k_rest = 0;
    job.m0 = kernel.mr;
    job.lhs.tile = job.m0 * job.lhs.row;
    job.out.down = job.m0 * job.out.row;
  }
  return true;
}

}  // namespace ukrt
