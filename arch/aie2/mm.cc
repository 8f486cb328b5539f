// The entry points that IREE and iree-amd-aie call. Their tiles lie in column-major order:
// a is [1][1][K][M][M0][K0], b is [1][1][N][K][K0][N0] and c is [1][1][N][M][M0][N0].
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

UKRT_INLINE Operand transposed(const Operand& x) {
  return {x.base, x.offset, x.stride1, x.stride0};
}

}  // namespace
}  // namespace ukrt::aie2

using namespace ukrt::aie2;

// Buffer x, which if dense has `tiles` tiles of `tile` elements along its fourth dimension. The
// first two dimensions have size 1, so their strides lead nowhere.
#if UKRT_AIE2_STRIDES == 4
#define UKRT_OPERAND(x, tiles, tile)     \
  ((void)x##_stride0, (void)x##_stride1, \
   Operand{x, narrow(x##_offset), narrow(x##_stride2), narrow(x##_stride3)})
#else
#define UKRT_OPERAND(x, tiles, tile) \
  Operand { x, narrow(x##_offset), Size::tiles *Size::tile, Size::tile }
#endif

#define UKRT_OUT transposed(UKRT_OPERAND(c, kM, kOutTile))
#define UKRT_OPERANDS \
  transposed(UKRT_OPERAND(a, kM, kLhsTile)), UKRT_OPERAND(b, kK, kRhsTile), UKRT_OUT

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

UKRT_AIE2_MATMULS(UKRT_MATMUL)
UKRT_AIE2_ZEROS(UKRT_ZERO)
UKRT_AIE2_SIZED_MATMULS(UKRT_MATMUL)
UKRT_AIE2_SIZED_ZEROS(UKRT_ZERO)
