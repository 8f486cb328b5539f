// Runs one call on fresh random data between guard pages, and checks every byte of the result.
//
// An unpack is given as the pack that it undoes. Each takes parameters whose buffers it supplies
// itself.
#pragma once

#include <string>

#include "tools/harness/elements.h"

namespace harness {

struct Outcome {
  int status = 0;
  std::string fault;  // a wrong or stray write; a refused call is no fault if it wrote nothing

  // Why this was not a plain success, or nothing.
  [[nodiscard]] std::string failure() const {
    return fault.empty() && status != 0 ? iree_uk_status_string(status) : fault;
  }
};

enum class Direction : uint8_t { kPack, kUnpack };

Outcome trial(iree_uk_mmt4d_params_t p, uint64_t seed);
Outcome trial(iree_uk_pack_params_t p, uint64_t seed, Direction direction = Direction::kPack);
Outcome trial(iree_uk_fill_params_t p, uint64_t seed);

}  // namespace harness
