// The whole matmul's doorway: checks a call, and puts it in its quickest form.
#include <algorithm>
#include <cmath>

#include "runtime/core/mmt4d_call.h"
#include "runtime/host/cpu.h"
#include "runtime/host/small_matmul.h"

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

// Fills in the plan's `cpu`, `has_epilogue`, `a_bits` and `bounds`.
UKRT_INLINE Status check(const ukrt_matmul_params_t& p, const ukrt_batch_t& batch, Plan& plan) {
  const Type type = type_of(p.flags);
  const uint32_t own_flags =
      UKRT_MATMUL_FLAG_CLAMP | (is_block_scaled(type) ? UKRT_MATMUL_FLAG_A_IS_BF16 : 0);
  if (const Status status = check_mmt4d_flags(p.flags & ~own_flags)) return status;
  if ((batch.count | p.threads) < 0) return IREE_UK_STATUS_NEGATIVE_SIZE;
  if (const Status status = check_mmt4d_sizes(p.m, p.n, p.k)) return status;
  const TypeTraits& traits = traits_of(type);
  plan.cpu = cpu_or_this(p.cpu_data);
  plan.has_epilogue = p.bias != nullptr || (p.flags & UKRT_MATMUL_FLAG_CLAMP) != 0;
  if (const Status status = find_bounds(p, traits.out == Element::kS32, plan.bounds)) return status;
  plan.a_bits = traits.lhs_bits;
  if (is_block_scaled(type)) plan.a_bits = (p.flags & UKRT_MATMUL_FLAG_A_IS_BF16) != 0 ? 16 : 32;
  const ukrt_weights_t* const weights = p.weights;
  if (weights != nullptr &&
      (weights->element != traits.rhs || weights->k != p.k || weights->n != p.n)) {
    return IREE_UK_STATUS_WEIGHTS_MISMATCH;
  }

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
    if (const Status status = check_matrices(p.a, plan.a_bits, p.m, p.k, batch.count,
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

// Products that share their b, and whose rows follow on evenly, are one taller product.
bool stack_rows(ukrt_matmul_params_t& p, const ukrt_batch_t& batch) {
  if (batch.b_stride != 0 || batch.count > INT32_MAX / p.m) return false;
  if (p.m == 1) {
    p.a.row_stride = batch.a_stride;
    p.out.row_stride = batch.out_stride;
  }
  const auto follows_on = [&](Index row_stride, Index stride) {
    return stride % p.m == 0 && stride / p.m == row_stride;
  };
  if (!follows_on(p.a.row_stride, batch.a_stride) ||
      !follows_on(p.out.row_stride, batch.out_stride))
    return false;
  p.m *= batch.count;
  return true;
}

// A matrix times a vector is the vector times its transpose, where the kernels prefetch the matrix.
void transpose_if_vector(ukrt_matmul_params_t& p, CpuBits cpu) {
  const TypeTraits& traits = traits_of(type_of(p.flags));
  if (p.n != 1 || p.m <= kFewRows || p.bias != nullptr || traits.lhs != traits.rhs) return;
  if (p.weights != nullptr) {
    if (p.weights->order != Order::kColumns || panels_for(p, cpu) == nullptr) return;
    p.b = {panel_at(*p.weights, 0), 1, 0};
    p.weights = nullptr;
  }
  const ukrt_matrix_t a = p.a;
  p.a = {p.b.data, 0, p.b.row_stride};
  p.b = {a.data, a.column_stride, a.row_stride};
  p.out = {p.out.data, 0, p.out.row_stride};
  exchange(p.m, p.n);
}

// A stride that is never taken may be anything. These values cannot overflow, and count as dense.
void settle_unused_strides(ukrt_matmul_params_t& p) {
  if (p.m == 1) p.a.row_stride = p.out.row_stride = 0;
  if (p.n == 1) p.b.column_stride = p.out.column_stride = 1;
  if (p.k <= 1) p.a.column_stride = p.b.row_stride = 1;
  if (p.k == 0) p.a.row_stride = p.b.column_stride = 1;
}

Status run(ukrt_matmul_params_t& p, const ukrt_batch_t& batch, Plan& plan) {
  settle_unused_strides(p);
  return make_plan(p, plan) ? run_plan(p, plan, batch) : IREE_UK_STATUS_WEIGHTS_MISMATCH;
}

bool try_small_with_epilogue(const ukrt_matmul_params_t& p, const Plan& plan) {
  ukrt_matmul_params_t bare = p;
  bare.bias = nullptr;
  bare.clamp_low = bare.clamp_high = 0;
  bare.flags &= ~UKRT_MATMUL_FLAG_CLAMP;
  if (traits_of(type_of(p.flags)).out_bits != 32 || !try_in_place(bare)) return false;
  apply_epilogue(p, plan, static_cast<Byte*>(p.out.data), p.out.row_stride * 4, p.m, {0, p.n});
  return true;
}

constexpr ukrt_batch_t kSingle = {1, 0, 0, 0};

// Apart from its caller, whose shortcut should not pay for this frame.
__attribute__((noinline)) Status run_single(const ukrt_matmul_params_t& params) {
  Plan plan;
  if (const Status status = check(params, kSingle, plan)) return status;
  if (params.m == 0 || params.n == 0) return kOk;
  ukrt_matmul_params_t p = params;
  if (plan.has_epilogue && try_small_with_epilogue(p, plan)) return kOk;
  transpose_if_vector(p, plan.cpu);
  return run(p, kSingle, plan);
}

}  // namespace
}  // namespace ukrt

using namespace ukrt;

int ukrt_matmul(const ukrt_matmul_params_t* params) {
  if (params == nullptr) return IREE_UK_STATUS_NULL_POINTER;
  return try_in_place(*params) ? kOk : run_single(*params);
}

int ukrt_matmul_batch(const ukrt_matmul_params_t* params, ukrt_batch_t batch) {
  if (params == nullptr || batch.count == 1) return ukrt_matmul(params);
  Plan plan;
  if (const Status status = check(*params, batch, plan)) return status;
  if (params->m == 0 || params->n == 0 || batch.count == 0) return kOk;
  ukrt_matmul_params_t p = *params;
  // Like the matrices' own, these are not checked if they are not used.
  if (p.k == 0) batch.a_stride = batch.b_stride = 0;
  return run(p, stack_rows(p, batch) ? kSingle : batch, plan);
}
