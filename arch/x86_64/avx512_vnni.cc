// AVX-512 VNNI: every integer and block-scaled type.
#include "arch/x86_64/byte_ops.h"
#include "arch/x86_64/s16u4_op.h"
#include "arch/x86_64/shapes.h"
#include "arch/x86_64/tiers.h"
#include "runtime/core/block_op.h"

namespace ukrt {
namespace {

struct BlockDot : UnsignedRhsMath {
  static constexpr uint32_t kOffset = OffsetS8::kOffset;
  static UKRT_INLINE Words prepare(Words weights) { return OffsetS8::widen(weights); }
};

// Each output needs an integer sum as well as a float one, so blocks hold 12.
template <Type T>
consteval auto block_scaled_tiles() {
  using Op = BlockScaledOp<Vnni, BlockDot, T, 16>;
  constexpr int kDepth = IREE_UK_BLOCK_DEPTH;
  constexpr Shape kFull = {.n0 = 16, .rows = 4, .tiles = 3, .fetches = true};
  // These do too much for each byte for the core to run far enough ahead of memory by itself.
  constexpr auto few = [](int rows, int tiles) {
    return Shape{.n0 = 16, .rows = rows, .tiles = tiles, .lookahead = 8192 / tiles};
  };
  return join(kernel<Op, few(1, 1)>(T, 1, kDepth), kernel<Op, few(2, 2)>(T, 2, kDepth),
              kernel<Op, few(4, 3)>(T, 4, kDepth), kernel<Op, kFull>(T, 8, kDepth));
}

constexpr auto kTable = kernel_table(
    tiles_of_16<S8Op>(Type::kS8, 4), tiles_of_16<TwoStepOp<OffsetS8Pairs>>(Type::kS8, 2),
    tiles_of_16<TwoStepOp<OffsetS4Pairs>>(Type::kS8S4, 2), tiles_of_16<U8S8Op>(Type::kU8S8, 4),
    tiles_of_16<S16Op<Vnni, AsWords>>(Type::kS16, 2),
    tiles_of_16<S16Op<Vnni, S8Pairs>>(Type::kS16S8, 2),
    tiles_of_16<S16Op<Vnni, U4Pairs>>(Type::kS16U4, 2),
    kernel<S16U4Op, Shape{32, 1, 1, 2}>(Type::kS16U4, 1, 8), block_scaled_tiles<Type::kQ8Q4>(),
    block_scaled_tiles<Type::kQ8Q8>());

}  // namespace

constexpr Tier kAvx512VnniTier = {"avx512_vnni",  kAvx512VnniBits, kTable.kernels, kTable.starts,
                                  kAvx512L2Bytes, nullptr,         nullptr};

}  // namespace ukrt
