// A row of the kernel table, and the work that one call of it does.
#pragma once

#include "runtime/core/fetch.h"
#include "runtime/core/types.h"

namespace ukrt {

// m x n output tiles, each summed over k >= 1 steps. Strides count bytes. An rhs tile, a row of an
// lhs tile and a row of an output tile are each contiguous.
struct Region {
  const Byte* lhs;
  Index lhs_tile, lhs_step, lhs_row;
  const Byte* rhs;
  Index rhs_tile, rhs_step;
  Byte* out;
  Index out_down, out_across, out_row;
  Index m, n, k;
  FetchQueue* fetch;  // what to prefetch meanwhile, or null
  int32_t m0;
  bool accumulate;
  bool narrow_out;  // the output has 16 bits, not the accumulator's 32
};

using RegionFunction = void (*)(const Region&);

struct Kernel {
  RegionFunction run;
  // Optional. Gives the same bits as `run`, and is preferred for up to dense_tiles tiles across,
  // where the rows of an lhs tile are adjacent.
  RegionFunction run_dense;
  int32_t dense_tiles;
  uint16_t lhs_row_bytes, rhs_tile_bytes;
  Type type;
  uint8_t m0, n0, k0;
  uint8_t block_tiles;  // rhs tiles that one register block spans
  bool gathers_rows;    // unless the lhs is dense, its loads are slow enough to be worth a pack
  bool can_pause;       // storing the sums and resuming from them changes no bit
};

}  // namespace ukrt
