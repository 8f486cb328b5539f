// An op describes one multiply-add instruction: it adds one step of K to a fragment of kRows x
// kCols outputs. The K loops ask of it what these concepts say.
#pragma once

#include "runtime/kernel/kernel.h"

namespace ukrt {
namespace {

// Every op inherits these, and hides those that it differs in. Each switch then obliges it to the
// concept of the same name, so a hook that is misspelt stops the build.
struct OpDefaults {
  static constexpr int kSteps = 1;  // of the tile that one instruction takes
  static constexpr bool kNarrows = false;
  static constexpr int kRoundRows = 0;   // if it TakesLanes: how many a round of the loop takes
  static constexpr uint8_t kOffset = 0;  // if it OffsetsRhs: what it adds to each value
  static constexpr int kTurns = 0;  // if it ScalesBlocks: integer multiply-adds between scalings
  static constexpr bool kStaged = false;  // its lhs is first converted as staging.h describes
  using Bulk = void;                      // or a faster op, which takes as many steps as it can
  // Keeps a loaded value in its register, where the compiler would rather load it again.
  template <class V>
  static UKRT_INLINE V settled(V value) {
    return value;
  }
};

// `row` and `step` are the operand's strides. Acc is a struct where the sums fill several
// registers.
template <class Op, class Sum = typename Op::Acc>
concept Multiplies = requires(Sum sum, const Byte* at, Index row, Index step) {
  sum = Op::mac(sum, Op::load_lhs(at, row, step), Op::load_rhs(at, step));
  Op::kRhsBytes;  // of one step of the fragment
};

template <class Op>
concept Stores = requires(typename Op::Acc sums, Byte* at, Index row) {
  sums = Op::zero();
  sums = Op::load_out(at, row);
  Op::store_out(at, row, sums);
};

// The same for 16-bit outputs.
template <class Op>
concept Narrows = requires(typename Op::Acc sums, Byte* at, Index row) {
  sums = Op::load_narrow(at, row);
  Op::store_narrow(at, row, sums);
};

// Its instruction takes several rows or steps from one register (round.h). The fragment is N times
// kLhsBytes into a contiguous lhs, and one load holds kLhsPerLoad of them.
template <class Op>
concept TakesLanes =
    Op::kLhsPerLoad > 0 && requires(const Byte* at) { Op::template load_nth_lhs<0>(at); };

// Its sums are too large by kOffset times the sum of their lhs row, which it finds and takes off.
template <class Op>
concept OffsetsRhs =
    requires(typename Op::Acc sums, const Byte* lhs, Index stride, int32_t* excess) {
      Op::template find_excess<1>(lhs, stride, stride, /*steps=*/1, excess);
      sums = Op::less_excess(sums, *excess);
    };

// A step is a block of kFormat. Each of its groups, or half of one, is kTurns multiply-adds into an
// integer Sum, which is then scaled into the Acc.
template <class Op>
concept ScalesBlocks = Op::kTileBytes > 0 && Multiplies<Op, typename Op::Sum>&& requires(
                                                 typename Op::Acc sums, const Byte* at, Index row,
                                                 Index column, Index group, int half) {
  sums =
      Op::fold(sums, Op::begin(at, row, half), at, row, half, Op::factors(at, column, group, half));
};

template <class Op>
concept IsOp = Stores<Op> && (Op::kTurns > 0 ? ScalesBlocks<Op> : Multiplies<Op>) &&
               (!Op::kNarrows || Narrows<Op>) && (Op::kRoundRows == 0 || TakesLanes<Op>) &&
               (Op::kOffset == 0 || OffsetsRhs<Op>);

template <class Op>
concept HasBulk = requires { Op::Bulk::kSteps; };

// The sums that sit in registers.
struct Shape {
  int n0;                // the tile's width, a multiple of the op's
  int rows;              // fragments down
  int tiles;             // tiles across
  int chains = 1;        // independent sums over interleaved steps, to hide latency; a power of two
  bool fetches = false;  // works through the job's FetchQueue
  int lookahead = 0;     // prefetches the rhs this many bytes past its loads

  // The rest is for kernels of any size (panel_reader.h).
  int depth = 0;        // of a step; 0 in a kernel of whole tiles
  bool plain = false;   // a step is that many rows of a row-major rhs
  bool ragged = false;  // the last vector may be part of one
  bool packs = false;   // leaves the rhs packed
};

// Where a block's operands are. `lhs`, `rhs` and `pack_to` advance as it runs.
struct Cursor {
  const Byte* lhs;
  Index lhs_fragment, lhs_row, lhs_step;
  const Byte* rhs;
  Index rhs_tile, rhs_step;
  Byte* pack_to = nullptr;
  Index ahead = 0;
  const Byte* bias = nullptr;
  Index columns = 0;         // of a ragged block
  Index depth = INTPTR_MAX;  // rows that a plain rhs has left
  bool fetches = true;
};

template <class Op, Shape S>
constexpr Index tile_bytes() {
  if constexpr (Op::kTurns > 0) return Op::kTileBytes;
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

// Calls visit<Bytes>() with the size of the job's output elements.
template <class Op, class Visit>
UKRT_INLINE __attribute__((flatten)) void with_output_size(const Job& job, Visit visit) {
  if constexpr (Op::kNarrows) {
    if (job.narrow_out) return visit.template operator()<2>();
  }
  visit.template operator()<4>();
}

}  // namespace
}  // namespace ukrt
