// AVX-512 bf16: vdpbf16ps on 16x16x2 tiles.
#include "arch/x86_64/bf16_op.h"
#include "arch/x86_64/shapes.h"
#include "arch/x86_64/tiers.h"

namespace ukrt {
namespace {

constexpr auto kTable =
    kernel_table(also_for(Type::kBf16ToBf16, tiles_of_16<Bf16Op>(Type::kBf16, 2)));

}  // namespace

constexpr Tier kAvx512Bf16Tier = {"avx512_bf16",  kAvx512Bf16Bits, kTable.kernels, kTable.starts,
                                  kAvx512L2Bytes, nullptr,         nullptr};

}  // namespace ukrt
