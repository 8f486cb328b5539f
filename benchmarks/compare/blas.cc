// OpenBLAS and MKL, which have the same names and so are loaded apart. The build gives their paths.
#include "benchmarks/compare/compare.h"

namespace compare {
namespace {

// CBLAS's constants and signatures.
constexpr int kRowMajor = 101, kAsItIs = 111, kTransposed = 112;
using Gemm = void(int, int, int, int, int, int, float, const float*, int, const float*, int, float,
                  float*, int);
using Gemv = void(int, int, int, int, float, const float*, int, const float*, int, float, float*,
                  int);

// A vector goes to gemv, and a batch is a loop, as in NumPy.
Work prepare(const Library& blas, const ukrt_matmul_params_t& p, ukrt_batch_t batch) {
  if (p.flags != IREE_UK_FLAG_MMT4D_TYPE_F32F32F32 || p.weights != nullptr) return nullptr;
  const auto m = static_cast<int>(p.m), n = static_cast<int>(p.n), k = static_cast<int>(p.k);
  const bool a_by_rows = p.a.column_stride == 1, b_by_rows = p.b.column_stride == 1;
  return repeated(
      [=, gemm = blas.find<Gemm>("cblas_sgemm"), gemv = blas.find<Gemv>("cblas_sgemv")] {
        for (Index i = 0; i < batch.count; ++i) {
          const auto* const a = static_cast<const float*>(p.a.data) + i * batch.a_stride;
          const auto* const b = static_cast<const float*>(p.b.data) + i * batch.b_stride;
          auto* const out = static_cast<float*>(p.out.data) + i * batch.out_stride;
          // Of a matrix that has `outputs` lines, which are either its rows in memory or its
          // columns.
          const auto times_vector = [&](const float* matrix, int outputs, bool are_rows,
                                        const float* vector) {
            const int columns = are_rows ? k : outputs;
            gemv(kRowMajor, are_rows ? kAsItIs : kTransposed, are_rows ? outputs : k, columns, 1,
                 matrix, columns, vector, 1, 0, out, 1);
          };
          if (m == 1) {
            times_vector(b, n, !b_by_rows || n == 1, a);
          } else if (n == 1) {
            times_vector(a, m, a_by_rows, b);
          } else {
            gemm(kRowMajor, a_by_rows ? kAsItIs : kTransposed, b_by_rows ? kAsItIs : kTransposed, m,
                 n, k, 1, a, a_by_rows ? k : m, b, b_by_rows ? n : k, 0, out, n);
          }
        }
      });
}

template <const char* Path>
Work prepare_from(const ukrt_matmul_params_t& p, ukrt_batch_t batch) {
  if (*Path == '\0') return nullptr;
  static const Library kBlas(Path);
  return prepare(kBlas, p, batch);
}

constexpr char kOpenBlas[] = UKRT_OPENBLAS_PATH;
constexpr char kMkl[] = UKRT_MKL_PATH;
const bool kRegistered =
    register_peer("OpenBLAS", prepare_from<kOpenBlas>) && register_peer("MKL", prepare_from<kMkl>);

}  // namespace
}  // namespace compare
