#include <libxsmm.h>

#include "benchmarks/compare/compare.h"

namespace compare {
namespace {

// libxsmm is column-major, so it is given the transposed product. Its JIT runs outside the timing.
Work prepare(const ukrt_matmul_params_t& p, ukrt_batch_t batch) {
  if (p.flags != IREE_UK_FLAG_MMT4D_TYPE_F32F32F32 || p.weights != nullptr ||
      p.b.column_stride != 1 || p.a.column_stride != 1 || batch.count > 1 ||
      !Shape{p.m, p.n, p.k}.is_small())
    return nullptr;
  const float beta = 0;
  const int prefetch = LIBXSMM_GEMM_PREFETCH_NONE;
  const libxsmm_smmfunction kernel =
      libxsmm_smmdispatch(static_cast<int>(p.n), static_cast<int>(p.m), static_cast<int>(p.k),
                          nullptr, nullptr, nullptr, nullptr, &beta, nullptr, &prefetch);
  if (kernel == nullptr) return nullptr;
  return repeated([=] {
    kernel(static_cast<const float*>(p.b.data), static_cast<const float*>(p.a.data),
           static_cast<float*>(p.out.data));
  });
}

const bool kRegistered = register_peer("libxsmm", prepare);

}  // namespace
}  // namespace compare
