// The entry points that IREE and iree-amd-aie call. Their tiles lie in column-major order:
// a is [K][M][M0][K0], b is [N][K][K0][N0] and c is [N][M][M0][N0].
#include "aie2_config.h"
#include "arch/aie2/fixed_size.h"
#include "ukrt/aie2.h"

namespace ukrt::aie2 {
namespace {

// MLIR's index has 64 bits, even where pointers have fewer.
UKRT_INLINE Index narrow(int64_t index) {
  stop_unless(static_cast<Index>(index) == index);
  return static_cast<Index>(index);
}

// Both return the strides in memory order: from column to column, then down its `rows` tiles.
UKRT_INLINE Operand dense(const void* base, int64_t offset, Index rows, Index tile) {
  return {base, narrow(offset), rows * tile, tile};
}

// A zero stride would repeat tiles, which is far more likely a slip than a wish.
UKRT_INLINE Operand strided(const void* base, int64_t offset, Index columns, int64_t across,
                            Index rows, int64_t down) {
  const Operand x = {base, narrow(offset), narrow(across), narrow(down)};
  stop_unless((columns == 1 || x.stride0 != 0) && (rows == 1 || x.stride1 != 0));
  return x;
}

UKRT_INLINE Operand transposed(const Operand& x) {
  return {x.base, x.offset, x.stride1, x.stride0};
}

}  // namespace
}  // namespace ukrt::aie2

using namespace ukrt::aie2;

// Names without a size take 6-D buffers. The first two dimensions have size 1, so their strides
// lead nowhere.
#define UKRT_STRIDED(x, columns, rows)   \
  ((void)x##_stride0, (void)x##_stride1, \
   strided(x, x##_offset, Size::columns, x##_stride2, Size::rows, x##_stride3))
#define UKRT_OUT transposed(UKRT_STRIDED(c, kN, kM))
#define UKRT_OPERANDS transposed(UKRT_STRIDED(a, kK, kM)), UKRT_STRIDED(b, kN, kK), UKRT_OUT

#define UKRT_MATMUL(name, type, m, n, k)                                           \
  extern "C" UKRT_API void name(UKRT_AIE2_MATMUL_BUFFERS) {                        \
    using Size = FixedSize<ukrt::Type::type, m, n, k>;                             \
    Size::matmul(UKRT_OPERANDS, true);                                             \
  }                                                                                \
  extern "C" UKRT_API void name##_acc(UKRT_AIE2_MATMUL_BUFFERS, bool accumulate) { \
    using Size = FixedSize<ukrt::Type::type, m, n, k>;                             \
    Size::matmul(UKRT_OPERANDS, accumulate);                                       \
  }

#define UKRT_ZERO(name, type, m, n, k)                      \
  extern "C" UKRT_API void name(void UKRT_AIE2_BUFFER(c)) { \
    using Size = FixedSize<ukrt::Type::type, m, n, k>;      \
    Size::zero(UKRT_OUT);                                   \
  }

// Names with a size are iree-amd-aie's, which passes no strides whatever the buffers' rank.
#define UKRT_DENSE_OUT transposed(dense(c, c_offset, Size::kM, Size::kOutTile))

#define UKRT_SIZED_MATMUL(name, type, m, n, k)                                                    \
  extern "C" UKRT_API void name(const void* a, int64_t a_offset, const void* b, int64_t b_offset, \
                                void* c, int64_t c_offset) {                                      \
    using Size = FixedSize<ukrt::Type::type, m, n, k>;                                            \
    Size::matmul(transposed(dense(a, a_offset, Size::kM, Size::kLhsTile)),                        \
                 dense(b, b_offset, Size::kK, Size::kRhsTile), UKRT_DENSE_OUT, true);             \
  }

#define UKRT_SIZED_ZERO(name, type, m, n, k)                 \
  extern "C" UKRT_API void name(void* c, int64_t c_offset) { \
    using Size = FixedSize<ukrt::Type::type, m, n, k>;       \
    Size::zero(UKRT_DENSE_OUT);                              \
  }

UKRT_AIE2_MATMULS(UKRT_MATMUL)
UKRT_AIE2_ZEROS(UKRT_ZERO)
UKRT_AIE2_SIZED_MATMULS(UKRT_SIZED_MATMUL)
UKRT_AIE2_SIZED_ZEROS(UKRT_SIZED_ZERO)
