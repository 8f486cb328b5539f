// Runs a small whole matmul as one block, on the caller's thread and with no plan. The call must be
// one that is_plain.
#pragma once

#include "runtime/api/describe.h"
#include "runtime/check/matmul_call.h"
#include "runtime/host/cpu.h"

namespace ukrt {
namespace {

// Whether it is too small to need blocks or threads, or to gain from running transposed.
UKRT_INLINE bool is_small(const ukrt_matmul_params_t& p) {
  if (p.n < kThinColumns && (p.a.column_stride == 1 ? p.m > kRowsToPack * p.n
                                                    : p.m * (p.k + kFewSteps) > kThinWords * p.n))
    return false;
  if (p.k > kLongestChain) return false;
  if (int64_t{p.m + kFewRows} * p.n * p.k <= kSmallProduct) [[likely]]
    return true;
  return p.weights != nullptr && p.m <= kOneBlockRows &&
         p.weights->bytes <= static_cast<size_t>(least(machine().caches.l2 / 2, kSmallWeightBytes));
}

// Whether more than two strips would each interleave the rows of b, so that the first should pack
// it.
UKRT_INLINE bool interleaves_often(const ukrt_matmul_params_t& p, const Kernel& kernel) {
  return kernel.kr > 1 && kernel.layout == Layout::kRows &&
         p.m > (kernel.run_narrow != nullptr && p.n <= kernel.lanes ? 2 * kNarrowRows
                                                                    : kRowsToInterleaveOnce);
}

// What select_kernel gives in the usual cases that have nothing to copy, and else null.
UKRT_INLINE const Kernel* kernel_in_place(const ukrt_matmul_params_t& p, const Kernel& best) {
  if (needs_search(p, best) || best.lanes == 0 || best.lhs_bytes != best.a_bytes ||
      p.a.column_stride != 1) [[unlikely]]
    return nullptr;
  if (p.weights != nullptr) return &best;
  const Layout layout = layout_of(p.b, p.n);
  if (layout == Layout::kPacked || prefers_dots(best, p, layout) != (layout == Layout::kColumns))
    return nullptr;
  return &best + static_cast<int>(layout);
}

// With the stack for its workspace. This returns false, with nothing done, if that will not do.
// With a `query` it only answers that. Unless it MayCopy, the kernel is from kernel_in_place.
template <bool MayCopy>
__attribute__((noinline)) bool try_on_stack(const ukrt_matmul_params_t& p, const Kernel& kernel,
                                            ukrt_matmul_plan_t* query) {
  const CpuBits cpu = cpu_or_this(p.cpu_data);
  const TypeTraits& traits = traits_of(kernel.type);
  const bool in_tiles = MayCopy && kernel.lanes == 0;
  if (in_tiles && (p.weights == nullptr || p.bias != nullptr || (p.n & (kernel.nr - 1)) != 0))
    return false;
  const Element a = a_of(kernel.type, p.flags);
  const bool copies_lhs = MayCopy && must_copy_lhs(p, kernel, a);
  const bool copies_rhs = MayCopy && must_copy_rhs(p, kernel);
  const Index steps = steps_in(kernel, p.k);
  const Index rhs_bytes = align_up(p.n, lanes_of(kernel)) * steps *
                          (kernel.layout == Layout::kColumns ? kernel.rhs_tile_bytes : 4);
  const bool packs =
      interleaves_often(p, kernel) && (rhs_bytes <= kStackBytes || p.m > kFewRows) && !copies_lhs;
  const Index used = copies_rhs || packs ? rhs_bytes : 0;
  const Index lhs_rows = in_tiles && p.m > kernel.mr ? round_up(p.m, kernel.mr) : p.m;
  if (used + (copies_lhs ? lhs_rows * steps * kernel.lhs_row_bytes : 0) > kStackBytes) return false;
  if (query != nullptr) {
    *query = describe(kernel, cpu, UKRT_PLAN_SMALL | copy_flags(copies_lhs, copies_rhs, packs), p.m,
                      p.n, p.k);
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

// Apart, since behind so many checks GCC takes it for cold, and clears the job with `rep`.
__attribute__((noinline)) inline void run_in_place(const ukrt_matmul_params_t& p,
                                                   const Kernel& kernel) {
  Job job = job_in_place(p, kernel);
  job.bias = static_cast<const Byte*>(p.bias);
  run_strips(&kernel, job, p.m, InPlace{});
}

UKRT_INLINE bool try_small(const ukrt_matmul_params_t& p, const Kernel& best,
                           ukrt_matmul_plan_t* query) {
  if (!is_small(p)) [[unlikely]]
    return false;
  const Kernel* kernel = kernel_in_place(p, best);
  if (kernel == nullptr) [[unlikely]] {
    kernel = select_kernel(p, best, cpu_or_this(p.cpu_data));
    return kernel != nullptr && try_on_stack<true>(p, *kernel, query);
  }
  if (query != nullptr || interleaves_often(p, *kernel))
    return try_on_stack<false>(p, *kernel, query);
  run_in_place(p, *kernel);
  return true;
}

}  // namespace
}  // namespace ukrt
