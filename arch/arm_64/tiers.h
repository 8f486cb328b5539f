// The Arm tiers. Each but Neon needs the one cpu_data bit of its name.
#pragma once

#include "runtime/core/tier.h"

namespace ukrt {

extern const Tier kNeonTier, kDotprodTier, kI8mmTier, kBf16Tier, kFp16fmlTier;

// Cores of the Cortex-A53's time, and those from the Cortex-A76 on.
constexpr Index kNeonL2Bytes = 256 << 10;
constexpr Index kArmv82L2Bytes = 512 << 10;

}  // namespace ukrt
