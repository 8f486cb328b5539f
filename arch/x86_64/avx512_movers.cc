// Pack, unpack and fill with AVX-512.
#include <immintrin.h>

#include "arch/x86_64/tiers.h"
#include "runtime/core/transpose.h"

namespace ukrt {

constexpr Movers kAvx512Movers = make_movers<64>();

}  // namespace ukrt
