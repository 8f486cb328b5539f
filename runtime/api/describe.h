// The answers of ukrt_matmul_query.
#pragma once

#include "runtime/gemm/product.h"

namespace ukrt {
namespace {

constexpr uint32_t copy_flags(bool copies_a, bool copies_b, bool packs_on_use) {
  return (copies_a ? UKRT_PLAN_COPIES_A : 0) | (copies_b ? UKRT_PLAN_COPIES_B : 0) |
         (packs_on_use ? UKRT_PLAN_PACKS_ON_USE : 0);
}

// For one thread and no workspace.
inline ukrt_matmul_plan_t describe(const Kernel& kernel, CpuBits cpu, uint32_t flags, Index mc,
                                   Index nc, Index kc) {
  const auto is_it = [&](const Kernel& row) { return &row == &kernel; };
  const char* const tier = find_kernel(kMatmulTiers, kernel.type, cpu, is_it).tier->name;
  if (kernel.layout == Layout::kColumns) flags |= UKRT_PLAN_DOT_PRODUCTS;
  return {tier, {kernel.mr, kernel.nr, kernel.kr}, mc, nc, kc, 1, 1, 0, flags, {}};
}

inline ukrt_matmul_plan_t describe(const Product& product) {
  const Plan& plan = product.plan;
  const ukrt_matmul_params_t& p = product.p;
  const Kernel& kernel = *plan.kernel;
  bool copies_a = plan.lhs_steps != 0, copies_b = plan.copies_rhs;
  if (product.is_transposed) exchange(copies_a, copies_b);
  const uint32_t flags = copy_flags(copies_a, copies_b, plan.packs_on_use) |
                         (product.is_transposed ? UKRT_PLAN_TRANSPOSED : 0) |
                         (plan.buffers_sums ? UKRT_PLAN_BUFFERS_OUT : 0);
  ukrt_matmul_plan_t answer =
      describe(kernel, product.cpu, flags, least(plan.mc, p.m), least(plan.nc * kernel.nr, p.n),
               least(plan.kc * kernel.kr, p.k));
  answer.workspace_size = static_cast<size_t>(workspace_of(plan));
  return answer;
}

}  // namespace
}  // namespace ukrt
