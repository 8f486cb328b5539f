// Kernels for whole matmuls, on instruction sets that can load and store part of a vector.
//
// A table row of mmt4d takes whole tiles. These take any number of rows, columns and steps, so
// ragged edges cost no second pass, and they can read a row-major b where it lies. b is cut into
// panels a few vectors wide, and the output into bands a few rows high.
#pragma once

#include "runtime/core/kernel.h"

namespace ukrt {

constexpr int kBandRows = 6;
// Bands of one or two rows unroll a slab of just this depth. Each load then follows one row of b
// across it, which the CPU's stride prefetcher can see.
constexpr int kUnrolledSteps = 8;

namespace {

// The columns that a block of dot products takes. One or two rows need four to have enough sums.
constexpr int dot_width(Index rows, int lanes) { return rows <= 2 ? 4 : lanes / 4; }

}  // namespace

// How b lies: as dense panels, or with contiguous rows or columns.
enum class Order : uint8_t { kPacked, kRows, kColumns };

// Where a slab of b lies. A step is one row of a plain b, or K0 rows of a packed one, whose last
// panel is only as many vectors wide as it needs. With kColumns, a panel is one column.
struct Panels {
  const Byte* first;
  Index apart, step;
  const Byte* last;  // the panel that is not whole, if there is one
  Index last_step;
};

// One band of the output. Rows are contiguous, and strides count bytes.
struct Band {
  const Byte* a;
  Index a_row;
  Panels b;
  Byte* out;
  Index out_row;
  Index n, k;            // elements, at least one
  Index ahead;           // each load of b prefetches this far past itself
  Byte* packed;          // where `packing` leaves b, as dense panels
  int32_t* row_offsets;  // what an op takes off each row (op.h), kept from one slab to the next
  bool knows_offsets, accumulate, narrow_out;
};

using BandFunction = void (*)(const Band&);

// From three rows up, an output has the same bits under every function for kPacked and kRows.
struct PanelKernel {
  Kernel sizes;  // the tile is a band by a panel by a step; its functions are null
  CpuBits needs;
  uint8_t lanes;
  BandFunction bands[3][kBandRows];  // by Order, and by height less one
  BandFunction packing;              // the highest for kRows, which also packs b
};

// Best first, then null. Defined in arch/x86_64/panels, and empty for other processors.
extern const PanelKernel* const kPanelKernels[];

}  // namespace ukrt
