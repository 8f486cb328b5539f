#include "runtime/kernel/tier.h"

constexpr ukrt::CpuBits ukrt::kBaselineCpu[IREE_UK_CPU_DATA_WORDS] = {};
