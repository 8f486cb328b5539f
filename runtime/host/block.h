// A block of a whole matmul's output, which tiles or panels sum over all of k.
#pragma once

#include "runtime/core/copy.h"
#include "runtime/host/plan.h"

namespace ukrt {

struct Block {
  const ukrt_matmul_params_t& p;
  const Plan& plan;
  Index a_offset, b_offset;  // of this product in its batch
  Byte *lhs, *rhs;           // in the workspace
  Range rows = {}, columns = {};
  Index column_end = 0;     // of the rectangle
  Index packed_depth = -1;  // where along k the stretch of these rows in `lhs` begins
  Byte* out = nullptr;      // row-major: the output itself, or sums in the workspace
  Index out_row = 0;
  bool accumulate = false, narrow_out = false;
};

// `ragged` if the columns end in a partial tile, or share its block.
void multiply_tiles(Block& block, bool ragged);
void multiply_panels(Block& block);

// Adds the bias to rows of 32-bit sums, and clamps them.
void apply_epilogue(const ukrt_matmul_params_t& params, const Plan& plan, Byte* sums,
                    Index row_bytes, Index rows, Range columns);

// Copies a box of rows, then columns, into contiguous rows. Those of a `half` type are widened to
// f32, unless that is kF32.
void load_rows(const Box& box, Element half, CpuBits cpu);

}  // namespace ukrt
