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

struct Kernel;

using RegionFunction = void (*)(const Region&);
// One output tile from dense operands, with everything in registers. `flags` are mmt4d's.
using TileFunction = void (*)(const Byte* lhs, const Byte* rhs, Byte* out, Index k, uint32_t flags,
                              const Kernel&);

// The TileFunction of any kernel.
void run_tile_as_region(const Byte* lhs, const Byte* rhs, Byte* out, Index k, uint32_t flags,
                        const Kernel& kernel);

struct Kernel {
  RegionFunction run;
  TileFunction run_tile;  // gives the same bits
  uint16_t lhs_row_bytes, rhs_tile_bytes;
  uint8_t lhs_nibbles, rhs_nibbles, out_bytes;  // of an element
  Type type;
  uint8_t m0, n0, k0;
  uint8_t block_tiles;  // rhs tiles that one register block spans
  bool gathers_rows;    // unless the lhs is dense, its loads are slow enough to be worth a pack
  bool can_pause;       // storing the sums and resuming from them changes no bit
};

namespace {

constexpr Region dense_tile(const Byte* lhs, const Byte* rhs, Byte* out, Index k, bool accumulate,
                            Index out_bytes, Index lhs_row_bytes, Index rhs_tile_bytes, int32_t m0,
                            Index n0) {
  return {lhs,
          0,
          m0 * lhs_row_bytes,
          lhs_row_bytes,
          rhs,
          0,
          rhs_tile_bytes,
          out,
          0,
          0,
          n0 * out_bytes,
          1,
          1,
          k,
          nullptr,
          m0,
          accumulate,
          out_bytes == 2};
}

}  // namespace
}  // namespace ukrt
