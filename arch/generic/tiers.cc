// The tier list of a processor with no back end of its own.
#include "runtime/core/tier.h"

namespace ukrt {

constexpr const Tier* kTiers[] = {&kGenericTier, nullptr};
constexpr CpuBits kBaselineCpu[IREE_UK_CPU_DATA_WORDS] = {};

}  // namespace ukrt
