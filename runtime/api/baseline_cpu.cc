// What a null cpu_data means in libukrt_core. libukrt links host/cpu.cc instead.
#include "runtime/api/ops.h"

const uint64_t* iree_uk_default_cpu_data(void) { return ukrt::kBaselineCpu; }
const ukrt::Caches* ukrt::known_caches() { return nullptr; }
