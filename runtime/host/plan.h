// How one whole matmul will run: its kernel, its blocks, and which operands it can use in place.
//
// Nothing in a plan depends on the thread count, so neither do the result's bits.
#pragma once

#include "runtime/core/rowwise.h"
#include "runtime/core/select.h"
#include "runtime/core/split.h"
#include "ukrt/matmul.h"

namespace ukrt {

// Up to this many rows, each weight is used too little for anything but its reading to matter.
constexpr Index kFewRows = 8;

// Taller tiles do no better on a row-major lhs, and leave longer remainders.
constexpr Index kTileRows = 8;

struct Plan {
  Choice choice;
  CpuBits cpu;
  Bounds bounds;
  int a_bits;
  bool has_epilogue;  // a bias or a clamp
  // Whole tiles use these in place. The rest goes through the workspace.
  bool lhs_in_place, rhs_in_place, out_in_place;
  bool prefetches;  // the operands do not all fit L2
  bool pads_rows;   // the last tile's spare rows are computed and dropped
  // The largest block, in elements: multiples of the tile.
  Index rows, columns, depth;
  // Of the workspace for one thread: multiples of a cache line.
  Index lhs_bytes, rhs_bytes, sums_bytes;
};

// The most that a plan asks for.
Index workspace_per_thread();

// For checked, non-empty parameters, and a plan that has its `cpu`, `bounds` and `a_bits`. False if
// this CPU has no kernel for the weights.
bool make_plan(const ukrt_matmul_params_t& params, Plan& plan);

Status run_plan(const ukrt_matmul_params_t& params, const Plan& plan, const ukrt_batch_t& batch);

// Runs a region that is `rows` high: whole tiles, and then shorter kernels for what is left. It
// prefetches if there is a `next_rhs`.
void multiply_rows(Choice choice, CpuBits cpu, Region& region, Index rows, const Runs* next_rhs);

// Computes a rectangle of one product of the batch. It begins at the corner of a tile.
void run_rectangle(const ukrt_matmul_params_t& params, const Plan& plan, const ukrt_batch_t& batch,
                   Index item, Range rows, Range columns, Byte* workspace);

}  // namespace ukrt
