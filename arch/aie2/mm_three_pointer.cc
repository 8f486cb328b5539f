// The entry points that mlir-aie calls: three pointers to dense tiles in row-major order. Their
// names are also mm.cc's, so a program links one or the other.
#include "aie2_config.h"
#include "arch/aie2/fixed_size.h"

namespace ukrt::aie2 {
namespace {

template <class Size>
UKRT_INLINE void matmul(const void* a, const void* b, void* c, bool accumulate) {
  constexpr bool kRowMajorB = UKRT_AIE2_B_COL_MAJ == 0;
  const Operand rhs = {b, 0, (kRowMajorB ? 1 : Size::kK) * Size::kRhsTile,
                       (kRowMajorB ? Size::kN : 1) * Size::kRhsTile};
  Size::template matmul<kRowMajorB>({a, 0, Size::kK * Size::kLhsTile, Size::kLhsTile}, rhs,
                                    {c, 0, Size::kN * Size::kOutTile, Size::kOutTile}, accumulate);
}

// The order of dense tiles does not matter here, and this one makes a single run.
template <class Size>
UKRT_INLINE void zero(void* c) {
  Size::zero({c, 0, Size::kOutTile, Size::kM * Size::kOutTile});
}

}  // namespace
}  // namespace ukrt::aie2

using namespace ukrt::aie2;

// NOLINTBEGIN(bugprone-macro-parentheses): these are template arguments
#define UKRT_MATMUL(name, type, m, n, k)                                                        \
  extern "C" UKRT_API void name(const void* a, const void* b, void* c) {                        \
    matmul<FixedSize<ukrt::Type::type, m, n, k>>(a, b, c, true);                                \
  }                                                                                             \
  extern "C" UKRT_API void name##_acc(const void* a, const void* b, void* c, bool accumulate) { \
    matmul<FixedSize<ukrt::Type::type, m, n, k>>(a, b, c, accumulate);                          \
  }

#define UKRT_ZERO(name, type, m, n, k) \
  extern "C" UKRT_API void name(void* c) { zero<FixedSize<ukrt::Type::type, m, n, k>>(c); }
// NOLINTEND(bugprone-macro-parentheses)

UKRT_AIE2_MATMULS(UKRT_MATMUL)
UKRT_AIE2_ZEROS(UKRT_ZERO)
