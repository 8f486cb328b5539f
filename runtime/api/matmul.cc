// The whole matmul, from its parameters to the driver.
#include "runtime/check/matmul_call.h"
#include "runtime/gemm/source.h"
#include "runtime/host/cpu.h"

namespace ukrt {
namespace {

// Null if the flags name no type.
UKRT_INLINE const Kernel* best_kernel(const ukrt_matmul_params_t& p) {
  const bool is_usual = p.cpu_data == nullptr && (p.flags & kEachStep) == 0;
  if (is_usual) [[likely]]
    return machine().best[p.flags & IREE_UK_FLAG_MMT4D_TYPE_MASK];
  return find_first(kMatmulTiers, matmul_type_of(p.flags), cpu_or_this(p.cpu_data)).kernel;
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

// Of a plain call: whether it is too small to need blocks or threads, or to gain from running
// transposed.
UKRT_INLINE bool is_small(const ukrt_matmul_params_t& p) {
  if (p.n < kThinColumns && (p.a.column_stride == 1 ? p.m > kRowsToPack * p.n
                                                    : p.m * (p.k + kFewSteps) > kThinWords * p.n))
    return false;
  return p.k <= kLongestChain && int64_t{p.m + kFewRows} * p.n * p.k <= kSmallProduct;
}

void describe(const Kernel& kernel, CpuBits cpu, ukrt_matmul_plan_t& plan) {
  const auto is_it = [&](const Kernel& row) { return &row == &kernel; };
  plan.tier = find_kernel(kMatmulTiers, kernel.type, cpu, is_it).tier->name;
  plan.tile = {kernel.mr, kernel.nr, kernel.kr};
  if (kernel.layout == Layout::kColumns) plan.flags |= UKRT_PLAN_DOT_PRODUCTS;
}

constexpr uint32_t copy_flags(bool copies_a, bool copies_b, bool packs_on_use) {
  return (copies_a ? UKRT_PLAN_COPIES_A : 0) | (copies_b ? UKRT_PLAN_COPIES_B : 0) |
         (packs_on_use ? UKRT_PLAN_PACKS_ON_USE : 0);
}

UKRT_INLINE bool interleaves_often(const ukrt_matmul_params_t& p, const Kernel& kernel) {
  return kernel.kr > 1 && p.m > kRowsToInterleaveOnce;
}

// What select_kernel gives in the usual cases that have nothing to copy, and else null.
UKRT_INLINE const Kernel* kernel_in_place(const ukrt_matmul_params_t& p, const Kernel& best) {
  if (needs_search(p, best) || best.lanes == 0 || best.lhs_bytes != best.a_bytes ||
      p.a.column_stride != 1) [[unlikely]]
    return nullptr;
  if (p.weights != nullptr) return &best;
  const Layout layout = layout_of(p.b, p.n);
  if (layout == Layout::kPacked || prefers_dots(best, p, layout) != (layout == Layout::kColumns) ||
      (layout == Layout::kRows && interleaves_often(p, best)))
    return nullptr;
  return &best + static_cast<int>(layout);
}

// A small product is one block, with the stack for its workspace. This returns false, with nothing
// done, if that will not do. With a `query` it only answers that.
__attribute__((noinline)) bool try_on_stack(const ukrt_matmul_params_t& p, const Kernel& best,
                                            ukrt_matmul_plan_t* query) {
  const CpuBits cpu = cpu_or_this(p.cpu_data);
  const Kernel* const found = select_kernel(p, best, cpu);
  if (found == nullptr) return false;
  const Kernel& kernel = *found;
  const TypeTraits& traits = traits_of(kernel.type);
  const bool in_tiles = kernel.lanes == 0;
  if (in_tiles && (p.weights == nullptr || p.bias != nullptr || (p.n & (kernel.nr - 1)) != 0))
    return false;
  const Element a = a_of(kernel.type, p.flags);
  const bool copies_lhs = must_copy_lhs(p, kernel, a), copies_rhs = must_copy_rhs(p, kernel);
  const Index steps = steps_in(kernel, p.k);
  const Index rhs_bytes = align_up(p.n, lanes_of(kernel)) * steps *
                          (kernel.layout == Layout::kColumns ? kernel.rhs_tile_bytes : 4);
  const bool packs = kernel.layout == Layout::kRows && interleaves_often(p, kernel) &&
                     (rhs_bytes <= kStackBytes || p.m > kFewRows) && !copies_lhs;
  const Index used = copies_rhs || packs ? rhs_bytes : 0;
  const Index lhs_rows = in_tiles && p.m > kernel.mr ? round_up(p.m, kernel.mr) : p.m;
  if (used + (copies_lhs ? lhs_rows * steps * kernel.lhs_row_bytes : 0) > kStackBytes) return false;
  if (query != nullptr) {
    *query = {nullptr, {},  p.m,
              p.n,     p.k, 1,
              1,       0,   UKRT_PLAN_SMALL | copy_flags(copies_lhs, copies_rhs, packs),
              {}};
    describe(kernel, cpu, *query);
    return true;
  }
  alignas(kCacheLine) Byte buffer[kStackBytes];
  Job job = job_in_place(p, kernel);
  job.bias = static_cast<const Byte*>(p.bias);
  if (packs) job.pack_to = buffer;
  if (copies_lhs) {
    copy_lhs(kernel, {p.a.data, 0, p.a.row_stride, p.a.column_stride, p.m, p.k, a}, buffer + used,
             cpu);
    job.lhs = copied_lhs(kernel, buffer + used, p.m, p.k, in_tiles);
  }
  if (copies_rhs) {
    pack_rhs(kernel, {p.b.data, 0, p.b.column_stride, p.b.row_stride, p.n, p.k, traits.rhs}, buffer,
             cpu);
    use_packed_rhs(kernel, buffer, steps, job);
  }
  in_tiles ? run_tiles(kernel, job, nullptr, InPlace{}) : run_strips(&kernel, job, p.m, InPlace{});
  return true;
}

void describe(const Product& product, ukrt_matmul_plan_t& query) {
  const Plan& plan = product.plan;
  const ukrt_matmul_params_t& p = product.p;
  bool copies_a = plan.lhs_steps != 0, copies_b = plan.copies_rhs;
  if (product.is_transposed) exchange(copies_a, copies_b);
  query.mc = least(plan.mc, p.m);
  query.nc = least(plan.nc * plan.kernel->nr, p.n);
  query.kc = least(plan.kc * plan.kernel->kr, p.k);
  query.workspace_size = static_cast<size_t>(workspace_of(plan));
  query.flags = copy_flags(copies_a, copies_b, plan.packs_on_use) |
                (product.is_transposed ? UKRT_PLAN_TRANSPOSED : 0) |
                (plan.buffers_sums ? UKRT_PLAN_BUFFERS_OUT : 0);
  describe(*plan.kernel, product.cpu, query);
}

// Apart from its caller, whose shortcut should not pay for this frame. A call that `is_plain` has
// had its matrices checked.
__attribute__((noinline)) Status check_and_run(const ukrt_matmul_params_t& p,
                                               const ukrt_batch_t& outer, const ukrt_batch_t& inner,
                                               ukrt_matmul_plan_t* query = nullptr,
                                               bool is_plain = false) {
  Product product;
  product.p = p;
  product.outer = outer;
  product.inner = inner;
  product.cpu = cpu_or_this(p.cpu_data);
  const Type type = matmul_type_of(p.flags);
  product.a = a_of(type, p.flags);
  const bool is_checked = is_plain && p.workspace == nullptr;
  if (const Status status = is_checked ? check_epilogue(product) : check_matmul(product))
    return status;
  if (query != nullptr) *query = {};
  const bool only_accumulates = (p.flags & IREE_UK_FLAG_MMT4D_ACCUMULATE) != 0 &&
                                p.bias == nullptr && p.epilogue == nullptr &&
                                !product.epilogue.clamps;
  if (p.m == 0 || p.n == 0 || items_of(product) == 0 || (p.k == 0 && only_accumulates)) return kOk;
  product.best = best_kernel(p);
  arrange(product, machine().caches);
  if (!plan_product(product, machine().caches)) return IREE_UK_STATUS_WEIGHTS_MISMATCH;
  if (query != nullptr) describe(product, *query);
  return run_product(product, query);
}

// Its shortcuts never refuse a call: they only decline, and the full checks follow.
template <bool HasWeights>
UKRT_INLINE Status run_single(const ukrt_matmul_params_t& p, ukrt_matmul_plan_t* query) {
  if ((p.weights != nullptr) != HasWeights) __builtin_unreachable();
  const Kernel* const best = best_kernel(p);
  if (best == nullptr || !is_plain(p, *best)) [[unlikely]]
    return check_and_run(p, kSingle, kSingle, query);
  if (!is_small(p)) [[unlikely]]
    return check_and_run(p, kSingle, kSingle, query, true);
  if (const Kernel* const kernel = query == nullptr ? kernel_in_place(p, *best) : nullptr)
      [[likely]] {
    Job job = job_in_place(p, *kernel);
    job.bias = static_cast<const Byte*>(p.bias);
    run_strips(kernel, job, p.m, InPlace{});
    return kOk;
  }
  return try_on_stack(p, *best, query) ? kOk : check_and_run(p, kSingle, kSingle, query, true);
}

UKRT_INLINE Status run_single(const ukrt_matmul_params_t& p, ukrt_matmul_plan_t* query) {
  return p.weights != nullptr ? run_single<true>(p, query) : run_single<false>(p, query);
}

}  // namespace
}  // namespace ukrt

using namespace ukrt;

int ukrt_matmul(const ukrt_matmul_params_t* params) {
  return params != nullptr ? run_single(*params, nullptr) : IREE_UK_STATUS_NULL_POINTER;
}

int ukrt_matmul_query(const ukrt_matmul_params_t* params, ukrt_matmul_plan_t* plan) {
  return params != nullptr && plan != nullptr ? run_single(*params, plan)
                                              : IREE_UK_STATUS_NULL_POINTER;
}

int ukrt_matmul_batch(const ukrt_matmul_params_t* params, ukrt_batch_t batch) {
  return ukrt_matmul_batch2d(params, kSingle, batch);
}

int ukrt_matmul_batch2d(const ukrt_matmul_params_t* params, ukrt_batch_t outer,
                        ukrt_batch_t inner) {
  if (params == nullptr || (outer.count == 1 && inner.count == 1)) return ukrt_matmul(params);
  return check_and_run(*params, outer, inner);
}
