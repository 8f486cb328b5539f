// Random parameters for the four ops. Most are valid; all describe little enough memory to run.
#pragma once

#include "tools/harness/elements.h"

namespace harness {

// `valid` is cleared where a field was changed at random afterwards, so that a refusal is no fault.
iree_uk_mmt4d_params_t random_mmt4d(Random& random, bool& valid);
iree_uk_pack_params_t random_pack(Random& random, bool is_for_unpack, bool& valid);
iree_uk_fill_params_t random_fill(Random& random, bool& valid);

}  // namespace harness
