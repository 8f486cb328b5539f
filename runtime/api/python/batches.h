// Walks the leading dimensions of up to three arrays together.
#pragma once

#include <algorithm>
#include <array>

#include "runtime/api/python/arrays.h"

namespace ukrt::python {

class Batches {
 public:
  using Offsets = std::array<Index, 3>;
  struct Dimension {
    Index size;
    Offsets strides;
  };

  // Adds a dimension inside those added so far, merging it with the last where it can.
  void add(Index size, Offsets strides) {
    if (size == 1) return;
    if (count_ > 0 && dimensions_[count_ - 1].strides ==
                          Offsets{size * strides[0], size * strides[1], size * strides[2]}) {
      size *= dimensions_[--count_].size;
    }
    dimensions_[count_++] = {size, strides};
  }

  // Products that share a b can run as one, if they are innermost.
  void move_shared_b_last() {
    for (Dimension *at = dimensions_ + count_, *end = at; at != dimensions_;) {
      if ((--at)->strides[1] == 0) std::rotate(at, at + 1, end--);
    }
  }

  // Removes the innermost dimension, for the callee to loop over.
  Dimension take_last() { return count_ > 0 ? dimensions_[--count_] : Dimension{1, {}}; }

  // Calls run(offsets) for each point, and stops at the first status that is not 0.
  template <class Run>
  [[nodiscard]] int for_each(Run run, Offsets at = {}, size_t d = 0) const {
    if (d == count_) return run(at);
    for (Index i = 0; i < dimensions_[d].size; ++i) {
      if (const int status = for_each(run, at, d + 1)) return status;
      for (size_t array = 0; array < at.size(); ++array) at[array] += dimensions_[d].strides[array];
    }
    return 0;
  }

 private:
  Dimension dimensions_[NPY_MAXDIMS];
  size_t count_ = 0;
};

}  // namespace ukrt::python
