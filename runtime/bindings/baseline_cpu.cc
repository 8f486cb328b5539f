#include "runtime/core/tier.h"

const uint64_t* iree_uk_default_cpu_data(void) { return ukrt::kBaselineCpu; }
