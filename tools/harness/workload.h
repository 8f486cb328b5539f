// An mmt4d call with buffers of its own and random inputs, ready to be timed.
#pragma once

#include "tools/harness/reference.h"
#include "tools/harness/timing.h"

namespace harness {

struct Mmt4dWorkload {
  explicit Mmt4dWorkload(const iree_uk_mmt4d_params_t& params)
      : p(params),
        lhs(arena(bytes_of(lhs_layout(p), type_of(p.flags).lhs))),
        rhs(arena(rhs_bytes())),
        out(arena(bytes_of(out_layout(p), type_of(p.flags).out))) {
    p.lhs_buffer = lhs.begin();
    p.rhs_buffer = rhs.begin();
    p.out_buffer = out.begin();
    Random random(1);
    randomise_inputs(p, random);
  }

  static size_t bytes_of(const Layout& layout, Element element) {
    return static_cast<size_t>(layout.extent()[1] * bits_of(element) / 8);
  }
  [[nodiscard]] size_t rhs_bytes() const { return bytes_of(rhs_layout(p), type_of(p.flags).rhs); }
  // Padding counts.
  [[nodiscard]] double ops() const {
    return 2.0 * static_cast<double>(p.M * p.M0) * static_cast<double>(p.N * p.N0) *
           static_cast<double>(p.K * p.K0);
  }

  iree_uk_mmt4d_params_t p;
  Pages lhs, rhs, out;
};

}  // namespace harness
