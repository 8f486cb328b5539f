// How one whole matmul will run: its kernel, its blocks, and which operands it can use in place.
//
// Nothing in a plan depends on the thread count, so neither do the result's bits.
#pragma once

#include "runtime/core/blocking.h"
#include "runtime/core/rowwise.h"
#include "runtime/core/select.h"
#include "runtime/core/split.h"
#include "runtime/host/panel.h"
#include "ukrt/matmul.h"

namespace ukrt {

// Up to this many rows, each weight is used too little for anything but its reading to matter.
constexpr Index kFewRows = 8;

constexpr Index kL1Bytes = 32 << 10;

// Taller tiles do no better on a row-major lhs, and leave longer remainders.
constexpr Index kTileRows = 8;

struct Plan {
  const PanelKernel* panels;  // null where the tiles of mmt4d do the work
  Choice choice;              // or the panels' sizes, with no tier
  CpuBits cpu;
  Bounds bounds;
  int a_bits;
  bool has_epilogue;  // a bias or a clamp
  // What is not in place goes through the workspace, as do the ragged edges of tiles.
  bool lhs_in_place, rhs_in_place, out_in_place;
  bool prefetches;    // tiles: the operands do not all fit L2
  bool pads_rows;     // tiles: the last one's spare rows are computed and dropped
  Order order;        // panels: of the b that they read
  bool packs_on_use;  // panels: the first band packs b as it reads it in place
  Index ahead;        // panels: as in Band
  // The largest block, in elements: multiples of the tile.
  Index rows, columns, depth;
  // Of the workspace for one thread: multiples of a cache line.
  Index lhs_bytes, rhs_bytes, sums_bytes;
};

// The most that a plan asks for.
Index workspace_per_thread();

// For checked, non-empty parameters, and a plan that has its `cpu`, `has_epilogue`, `a_bits` and
// `bounds`. False if this CPU has no kernel for the weights.
bool make_plan(const ukrt_matmul_params_t& params, Plan& plan);

// For a plan that has its `panels`: decides how they read b, and whether in place.
Blocking plan_panels(const ukrt_matmul_params_t& params, Plan& plan, Index tiles, Index steps,
                     Index l2_bytes);

Status run_plan(const ukrt_matmul_params_t& params, const Plan& plan, const ukrt_batch_t& batch);

// Runs a region that is `rows` high: whole tiles, and then shorter kernels for what is left. It
// prefetches if there is a `next_rhs`.
void multiply_rows(Choice choice, CpuBits cpu, Region& region, Index rows, const Runs* next_rhs);

// For a call that small_matmul.h has found small and valid. False if it needs a plan after all.
bool try_small_tiles(const ukrt_matmul_params_t& params, Type type, CpuBits cpu);

// Computes a rectangle of one product of the batch. It begins at the corner of a tile.
void run_rectangle(const ukrt_matmul_params_t& params, const Plan& plan, const ukrt_batch_t& batch,
                   Index item, Range rows, Range columns, Byte* workspace);

}  // namespace ukrt
