// What the register block asks of an op, and the shapes that a block can have.
//
// An op multiplies a fragment of kRows x kCols outputs by one step of K:
//   Acc                        the fragment's sums; a struct where they fill several registers
//   kRhsBytes                  the size of one step of the fragment's rhs
//   zero()
//   load_lhs(at, row, step)    `row` and `step` are the lhs's strides
//   load_rhs(at, step)
//   mac(acc, lhs, rhs)
//   load_out(at, row)          and store_out(at, row, acc), for 32-bit outputs
// and, where it needs them:
//   load_narrow, store_narrow  the same for 16-bit outputs
//   add(acc, acc)              for blocks that split K into chains
//   Bulk                       a faster op that takes as many steps as it can, kSteps at a time. It
//                              may have its lhs converted first (staging.h)
//   load_nth_lhs<N>(at)        for instructions that take several rows or steps from one register:
//                              the fragment that is N times kLhsBytes into a contiguous lhs. One
//                              load holds kLhsPerLoad of them, and a round of the loop takes
//                              kRoundRows (round.h)
//   kAddsLanes                 if store_out adds lanes together, so that pausing would change bits
//   row_offsets, offset        for instructions whose sums are off by a term for each row
//   kGroups, begin, fold       for block-scaled types: a step is kGroups integer multiply-adds
//                              into a Sum, which is then scaled into the Acc. A tile has kTileBytes
#pragma once

#include "runtime/core/base.h"

namespace ukrt {
namespace {

struct Shape {
  int n0;                // the tile's width, a multiple of the op's
  int rows;              // fragments down
  int tiles;             // tiles across
  int chains = 1;        // independent sums over interleaved steps, to hide latency; a power of two
  bool tall = false;     // fragments down are whole tiles, not parts of one
  bool fetches = false;  // works through the region's FetchQueue
  int lookahead = 0;     // prefetches the rhs this many bytes past its loads
};

// Where a block's operands are. `lhs` and `rhs` advance as it runs.
struct Cursor {
  const Byte* lhs;
  Index lhs_fragment, lhs_row, lhs_step;
  const Byte* rhs;
  Index rhs_tile, rhs_step;
};

template <class Op, Shape S>
constexpr Index tile_bytes() {
  if constexpr (requires { Op::kTileBytes; }) return Op::kTileBytes;
  return S.n0 / Op::kCols * Op::kRhsBytes;
}

template <int Rows, int Columns, class Visit>
UKRT_INLINE __attribute__((flatten)) void each_of(Visit visit) {
  UKRT_UNROLL
  for (int i = 0; i < Rows; ++i) {
    UKRT_UNROLL
    for (int j = 0; j < Columns; ++j) visit(i, j);
  }
}

// Steps of the tile that one instruction takes.
template <class Op>
constexpr int steps_of() {
  if constexpr (requires { Op::kSteps; }) return Op::kSteps;
  return 1;
}

}  // namespace
}  // namespace ukrt
