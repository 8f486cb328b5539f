// The whole matmul, from its parameters to the driver.
#include "runtime/check/matmul_call.h"
#include "runtime/gemm/source.h"
#include "runtime/host/cpu.h"

namespace ukrt {
namespace {

// Whether a call is plainly valid, has a row-major a and out, and is too small to overflow or to
// need blocks or threads.
UKRT_INLINE bool is_small_and_plain(const ukrt_matmul_params_t& p, Type type) {
  constexpr uint32_t kPlainFlags =
      IREE_UK_FLAG_MMT4D_TYPE_MASK | IREE_UK_FLAG_MMT4D_ACCUMULATE | IREE_UK_FLAG_LITERAL_STRIDES;
  const Index b_strides = p.weights != nullptr ? 0 : p.b.row_stride | p.b.column_stride;
  if ((bits_beyond(p.m | p.n | p.k, 10) | (p.flags & ~kPlainFlags) |
       bits_beyond(p.a.row_stride | b_strides | p.out.row_stride, kIndexBits - 14)) != 0 ||
      p.m * p.n * p.k == 0 || (p.m + kFewRows) * p.n * p.k > kSmallProduct ||
      p.a.column_stride != 1 || p.out.column_stride != 1 || p.out.row_stride < p.n ||
      p.bias != nullptr || has_bounds(p) || p.threads < 0 || p.out.data == nullptr ||
      type == Type::kNone) {
    return false;
  }
  const TypeTraits& traits = traits_of(type);
  const Index out_bytes = ((p.m - 1) * p.out.row_stride + p.n) * (traits.out_bits / 8);
  const auto is_sound = [&](const ukrt_matrix_t& in, Index rows, Index columns, int bits) {
    const Index reach = (rows - 1) * in.row_stride + (columns - 1) * in.column_stride;
    return in.data != nullptr && (in.row_stride != 0 || rows == 1) &&
           (in.column_stride != 0 || columns == 1) &&
           !runs_meet(p.out.data, out_bytes, in.data, (reach + 1) * ((bits + 7) / 8));
  };
  return is_sound(p.a, p.m, p.k, traits.lhs_bits) &&
         (p.weights != nullptr ? matches(*p.weights, p, type)
                               : is_sound(p.b, p.k, p.n, traits.rhs_bits));
}

// A small product is one block, with the stack for its workspace. This never refuses a call: it
// returns false, with nothing done, and the full checks follow.
template <bool HasWeights>
UKRT_INLINE bool try_small(const ukrt_matmul_params_t& p) {
  if ((p.weights != nullptr) != HasWeights) return false;
  const Type type = type_of(p.flags);
  if (!is_small_and_plain(p, type)) return false;
  const CpuBits cpu = cpu_or_this(p.cpu_data);
  const Kernel& best = p.cpu_data == nullptr ? *machine().best[static_cast<int>(type)]
                                             : *find_first(kHostedTiers, type, cpu).kernel;
  const Kernel* const kernel = best.lanes != 0 ? select_kernel(p, best, cpu) : nullptr;
  if (kernel == nullptr || kernel->lanes == 0 ||
      (p.weights == nullptr &&
       (kernel->layout == Layout::kPacked || kernel->layout != layout_of(p.b, p.n))))
    return false;
  alignas(kCacheLine) Byte buffer[4096];
  Job job = job_in_place(p, *kernel);
  if (const Element a = traits_of(type).lhs; kernel->lhs != a) {
    job.lhs.data = buffer;
    job.lhs.row = p.k * kernel->lhs_bytes;
    if (p.m * job.lhs.row > Index{sizeof(buffer)}) return false;
    copy_lines({p.a.data, 0, p.a.row_stride, 1, p.m, p.k, a}, kernel->lhs, buffer, job.lhs.row,
               cpu);
  } else if (kernel->layout == Layout::kRows && kernel->kr > 1 && p.m > kRowsToInterleaveOnce) {
    const Index nibbles =
        align_up(p.n, kernel->lanes) * align_up(p.k, kernel->kr) * kernel->rhs_nibbles;
    if (nibbles <= 2 * Index{sizeof(buffer)}) {
      job.pack_to = buffer;
    } else if (p.m > kFewRows) {
      return false;
    }
  }
  run_strips(kernel, job, p.m, InPlace{});
  return true;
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
void transpose_if_vector(ukrt_matmul_params_t& p, ukrt_batch_t& batch) {
  const TypeTraits& traits = traits_of(type_of(p.flags));
  if (p.n != 1 || p.m <= kOneBlockRows || p.bias != nullptr || traits.lhs != traits.rhs) return;
  if (p.weights != nullptr) {
    if (p.weights->kernel->layout != Layout::kColumns) return;
    p.b = {tiles_of(*p.weights), 1, 0};
    p.weights = nullptr;
  }
  const ukrt_matrix_t a = p.a;
  p.a = {p.b.data, 0, p.b.row_stride};
  p.b = {a.data, a.column_stride, a.row_stride};
  p.out = {p.out.data, 0, p.out.row_stride};
  exchange(p.m, p.n);
  exchange(batch.a_stride, batch.b_stride);
}

// A stride that is never taken may be anything. These values cannot overflow, and count as dense.
void settle_unused_strides(ukrt_matmul_params_t& p, ukrt_batch_t& batch) {
  if (batch.count == 1) batch = {1, 0, 0, 0};
  if (p.m == 1) p.a.row_stride = p.out.row_stride = 0;
  if (p.n == 1) p.b.column_stride = p.out.column_stride = 1;
  if (p.k == 1) p.a.column_stride = p.b.row_stride = 1;
}

// With no depth there is still an epilogue, so the kernels sum a step of zeros.
void give_depth(ukrt_matmul_params_t& p, ukrt_batch_t& batch) {
  static constexpr uint32_t kZero = 0;
  p.k = is_block_scaled(type_of(p.flags)) ? IREE_UK_BLOCK_DEPTH : 1;
  p.a = p.b = {&kZero, 0, 0};
  p.weights = nullptr;
  batch.a_stride = batch.b_stride = 0;
}

// Apart from its caller, whose shortcut should not pay for this frame.
__attribute__((noinline)) Status check_and_run(const ukrt_matmul_params_t& params,
                                               const ukrt_batch_t& products) {
  Product product;
  ukrt_matmul_params_t& p = product.p = params;
  ukrt_batch_t& batch = product.batch = products;
  product.cpu = cpu_or_this(p.cpu_data);
  if (const Status status = check_matmul(product)) return status;
  if (p.m == 0 || p.n == 0 || batch.count == 0) return kOk;
  if (p.k == 0) {
    if ((p.flags & IREE_UK_FLAG_MMT4D_ACCUMULATE) != 0 && !product.has_epilogue) return kOk;
    give_depth(p, batch);
  }
  if (batch.count > 1 && stack_rows(p, batch)) batch.count = 1;
  transpose_if_vector(p, batch);
  settle_unused_strides(p, batch);
  return plan_product(product, machine().caches) ? run_product(product)
                                                 : IREE_UK_STATUS_WEIGHTS_MISMATCH;
}

}  // namespace
}  // namespace ukrt

using namespace ukrt;

int ukrt_matmul(const ukrt_matmul_params_t* params) {
  if (params == nullptr) return IREE_UK_STATUS_NULL_POINTER;
  return try_small<true>(*params) || try_small<false>(*params)
             ? kOk
             : check_and_run(*params, {1, 0, 0, 0});
}

int ukrt_matmul_batch(const ukrt_matmul_params_t* params, ukrt_batch_t batch) {
  return params == nullptr || batch.count == 1 ? ukrt_matmul(params)
                                               : check_and_run(*params, batch);
}
