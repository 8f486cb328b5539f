// A row of the kernel table, and the work that is given to it.
#pragma once

#include "runtime/format/types.h"
#include "runtime/kernel/fetch.h"

namespace ukrt {

// A product, or part of one: m rows in tiles of m0, by n tiles, summed over k steps. Strides count
// bytes. An rhs tile, and a row of any other tile, are contiguous.
//
// A kernel is given one strip of it at a time: m0 rows, all the way across.
struct Job {
  struct Lhs {
    const Byte* data;
    Index tile, step, row;
  } lhs;
  struct {
    const Byte* data;
    Index tile, step;
  } rhs;
  struct {
    Byte* data;
    Index down, across, row;
  } out;
  Index m, m0, n, k;
  bool accumulate;
  bool narrow_out;              // the output has 16 bits, not the sums' 32
  FetchQueue* fetch = nullptr;  // what to prefetch meanwhile

  // The rest is for kernels of any size.
  Index n_rest = 0;                // columns past the last whole tile
  Index k_rest = 0;                // bytes of each lhs row past the last whole step
  const Byte* last_rhs = nullptr;  // the last columns, which may be packed narrower than a tile
  Index last_step = 0;
  Index ahead = 0;             // each load of rhs prefetches this far past itself
  Index lhs_ahead = 0;         // and each cache line of a row-major lhs, if this is not zero
  Byte* pack_to = nullptr;     // where run_and_pack leaves the rhs
  const Byte* bias = nullptr;  // 32 bits for each column, to add last
  Index strips = 1;            // of m0 rows, one below another; more only if the Strip repeats
};

// How a kernel reads its rhs: as packed tiles, or where it lies with contiguous rows or columns.
// kRepacked is what run_and_pack leaves: packed tiles, widened if the kernel must widen them.
enum class Layout : uint8_t { kPacked, kRows, kColumns, kRepacked };

struct Kernel;

using StripFunction = void (*)(const Job&);
// One output tile from dense operands, with everything in registers. `flags` are mmt4d's.
using TileFunction = void (*)(const Byte* lhs, const Byte* rhs, Byte* out, Index k, uint32_t flags,
                              const Kernel&);

// A kernel's code for one number of rows.
struct Strip {
  StripFunction run;
  TileFunction run_tile;  // gives the same bits; may be null
  uint8_t rows;
  uint8_t tiles;         // that one register block spans
  bool can_pause;        // storing the sums and resuming from them changes no bit
  bool repeats = false;  // it takes several strips in one call
};

constexpr int kMostRows = 16;
constexpr int kMostStrips = 6;

struct Kernel {
  Type type;
  uint8_t mr, nr;  // the tallest strip, and a tile's columns
  uint8_t nr_shift, kr_shift;
  uint8_t lhs_bytes, rhs_nibbles, out_bytes;  // of an element
  uint8_t a_bytes;  // of one of a whole matmul's `a`, before it is widened or quantised
  Element lhs;      // the type's own, or a wider one
  uint16_t kr;      // a step's depth
  uint16_t lhs_row_bytes, rhs_tile_bytes;  // in one step
  Layout layout;
  // 0 if it takes only whole tiles and steps. Else it takes any size, and a last packed tile is
  // only as many vectors of this many columns wide as it needs.
  uint8_t lanes;
  bool gathers_rows;           // unless the lhs is dense, its loads are slow enough to repay a pack
  uint8_t tallest[kMostRows];  // the strip to begin with, by the rows that are left, less one
  bool has_matrix_unit;        // if it takes any size, its one Strip takes any height up to mr
  uint8_t wider_bit;  // with this bit of cpu_data, if any, it beats the narrower rows before it
  Strip strips[kMostStrips];
  StripFunction run_and_pack;  // mr rows, which also pack the rhs; may be null
  StripFunction run_narrow;  // strips of kNarrowRows, if one vector holds all columns; may be null
  // Null unless each column of a step is a 32-bit word. It packs contiguous lines of `bytes` into
  // panels `width` lines wide, a word from each in turn, and pads with zeros as `lanes` says.
  void (*transpose_words)(const Byte* from, Index apart, Index lines, Index bytes, Byte* to,
                          Index width);
};

namespace {

// A strip of one or two rows sums in another order than taller ones of any size do.
constexpr Index kLowestEvenStrip = 3;
// Such strips unroll a job of just this depth. Each load then follows one row of a plain rhs across
// it, which the CPU's stride prefetcher can see.
constexpr Index kUnrolledSteps = 8;

// Six rows of four vectors in 32 registers, or of two in 16, leave room for the operands.
constexpr int kPanelRows = 6;
// A block one vector wide has room for more, if there are 32 registers.
constexpr int kNarrowRows = 8;
// The most strips in one call. Their lhs is read again for the last columns, and should be in L1.
constexpr Index kMostStripsAtOnce = 16;

// Both count a last, partial one.
constexpr Index steps_in(const Kernel& kernel, Index k) {
  return (k + kernel.kr - 1) >> kernel.kr_shift;
}
constexpr Index steps_of(const Job& job) { return job.k + (job.k_rest != 0 ? 1 : 0); }

constexpr const Strip& strip_for(const Kernel& kernel, Index rows) {
  return kernel.strips[kernel.tallest[least(rows, kMostRows) - 1]];
}

// Without a matrix unit, a kernel of any size is four rows of the table, in the order of Layout.
constexpr const Kernel& in_layout(const Kernel& kernel, Layout layout) {
  return (&kernel)[static_cast<int>(layout) - static_cast<int>(kernel.layout)];
}

constexpr Job dense_tile(const Byte* lhs, const Byte* rhs, Byte* out, Index k, uint32_t flags,
                         Index out_bytes, Index lhs_row_bytes, Index rhs_tile_bytes, Index m0,
                         Index n0) {
  return {.lhs = {lhs, 0, m0 * lhs_row_bytes, lhs_row_bytes},
          .rhs = {rhs, 0, rhs_tile_bytes},
          .out = {out, 0, 0, n0 * out_bytes},
          .m = m0,
          .m0 = m0,
          .n = 1,
          .k = k,
          .accumulate = (flags & IREE_UK_FLAG_MMT4D_ACCUMULATE) != 0,
          .narrow_out = out_bytes == 2};
}

}  // namespace
}  // namespace ukrt
