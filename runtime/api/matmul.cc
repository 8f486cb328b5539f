// The whole matmul, from its parameters to the driver.
#include "runtime/api/small_matmul.h"

namespace ukrt {
namespace {

// Null if the flags name no type.
UKRT_INLINE const Kernel* best_kernel(const ukrt_matmul_params_t& p) {
  const bool is_usual = p.cpu_data == nullptr && (p.flags & kEachStep) == 0;
  if (is_usual) [[likely]]
    return machine().best[p.flags & IREE_UK_FLAG_MMT4D_TYPE_MASK];
  return find_first(kMatmulTiers, matmul_type_of(p.flags), cpu_or_this(p.cpu_data)).kernel;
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
  if (query != nullptr) *query = describe(product);
  return run_product(product, query);
}

// The shortcuts never refuse a call: they only decline, and the full checks follow.
UKRT_INLINE Status run_single(const ukrt_matmul_params_t& p, ukrt_matmul_plan_t* query) {
  const Kernel* const best = best_kernel(p);
  const auto run = [&]() UKRT_ALWAYS {
    const bool checked = best != nullptr && is_plain(p, *best);
    if (checked && try_small(p, *best, query)) [[likely]]
      return kOk;
    return check_and_run(p, kSingle, kSingle, query, checked);
  };
  // Each copy is compiled knowing which it is.
  // NOLINTNEXTLINE(misc-redundant-expression,bugprone-branch-clone)
  return p.weights != nullptr ? run() : run();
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
