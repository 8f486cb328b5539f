// ukrt.Weights.
#pragma once

#include <array>
#include <memory>

#include "runtime/api/python/arrays.h"

namespace ukrt::python {

struct Weights {
  [[nodiscard]] bool is_block_scaled() const { return dtype == Dtype::kU8; }

  std::array<Index, 2> shape;
  uint32_t flags;
  Dtype a_dtype, dtype;
  std::string format;
  Index plain_depth;  // elements in a column of the array that they were made from
  std::shared_ptr<ukrt_weights_t> packed = nullptr;
};

}  // namespace ukrt::python
