#include <cblas.h>

#include "benchmarks/compare/compare.h"

namespace compare {
namespace {

// One row goes to gemv, as NumPy sends it.
Work prepare(const ukrt_matmul_params_t& p) {
  if (p.flags != IREE_UK_FLAG_MMT4D_TYPE_F32F32F32 || p.weights != nullptr) return nullptr;
  openblas_set_num_threads(1);
  const auto* const a = static_cast<const float*>(p.a.data);
  const auto* const b = static_cast<const float*>(p.b.data);
  auto* const out = static_cast<float*>(p.out.data);
  const auto m = static_cast<int>(p.m);
  const auto n = static_cast<int>(p.n);
  const auto k = static_cast<int>(p.k);
  const bool by_rows = p.b.column_stride == 1;
  const int b_rows = by_rows ? k : n;
  const int b_columns = by_rows ? n : k;
  return repeated([=] {
    if (m == 1) {
      cblas_sgemv(CblasRowMajor, by_rows ? CblasTrans : CblasNoTrans, b_rows, b_columns, 1, b,
                  b_columns, a, 1, 0, out, 1);
    } else {
      cblas_sgemm(CblasRowMajor, CblasNoTrans, by_rows ? CblasNoTrans : CblasTrans, m, n, k, 1, a,
                  k, b, b_columns, 0, out, n);
    }
  });
}

const bool kRegistered = register_peer("OpenBLAS", prepare);

}  // namespace
}  // namespace compare
