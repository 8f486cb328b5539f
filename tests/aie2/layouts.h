// AIE2's layouts as mmt4d parameters. Buffers are left null.
#pragma once

#include "tools/harness/calls.h"

namespace harness {

// Each rhs tile becomes [K0][N0].
inline iree_uk_mmt4d_params_t with_k_major_rhs(iree_uk_mmt4d_params_t p) {
  p.rhs_stride1 = p.N0 * p.K0;
  p.rhs_stride2 = 1;
  p.rhs_stride3 = p.N0;
  return p;
}

// IREE's order of tiles, with `gap` unused tiles after each column of them.
inline iree_uk_mmt4d_params_t with_column_major_tiles(iree_uk_mmt4d_params_t p, Index gap) {
  p.lhs_stride0 = p.M0 * p.K0;
  p.lhs_stride1 = (p.M + gap) * p.lhs_stride0;
  p.rhs_stride1 = p.N0 * p.K0;
  p.rhs_stride0 = (p.K + gap) * p.rhs_stride1;
  p.out_stride0 = p.M0 * p.N0;
  p.out_stride1 = (p.M + gap) * p.out_stride0;
  return p;
}

}  // namespace harness
