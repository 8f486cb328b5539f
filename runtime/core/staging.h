// Converts a short stretch of lhs onto the stack, for instructions that broadcast a 32-bit word
// from memory. One conversion then serves a vector of words, where each word would need its own.
//
// Such an op gives kLanes, kLhsBytes (of one row in one step), Raw (the source of a vector of
// words) and convert<Rows>(raw), where `raw` holds Rows rows of one step, then of the next.
#pragma once

#include "runtime/core/vector.h"

namespace ukrt {
namespace {

// Word w of row r is at data + r * row + w * kSteps * step.
struct StagedRows {
  const Byte* data;
  Index row, step;
};

// Whether whole vectors can be read from the lhs: along each row, or down the rows of each step.
template <class Op>
constexpr bool has_lhs_runs(int rows, Index row, Index step) {
  return step == Op::kLhsBytes || (rows > 1 && row == Op::kLhsBytes);
}

// The v-th vector of words from an lhs whose rows are adjacent. Lane l belongs to row l % Rows.
template <class Op, int Rows>
UKRT_INLINE auto convert_down(const Byte* lhs, Index step, Index v) {
  using Raw = typename Op::Raw;
  constexpr int kPiece = Rows * Op::kLhsBytes;
  constexpr Index kPieces = sizeof(Raw) / kPiece;
  return Op::template convert<Rows>(load_pieces<Raw, kPiece>(lhs + v * kPieces * step, step));
}

// The v-th vector of words from one contiguous row.
template <class Op>
UKRT_INLINE auto convert_along(const Byte* row, Index v) {
  using Raw = typename Op::Raw;
  return Op::template convert<1>(load<Raw>(row + v * Index{sizeof(Raw)}));
}

template <class Op, int Rows>
struct Staging {
  // Both count words in a row. A chunk is short enough that converting the next one overlaps the
  // multiplies of this one.
  static constexpr Index kGranule = Op::kLanes;
  static constexpr Index kChunk = 256 / most(Rows, 4);
  using Buffer = Vec<uint32_t, Op::kLanes>[Rows * kChunk / kGranule];

  static constexpr bool can_stage(Index row, Index step) {
    return has_lhs_runs<Op>(Rows, row, step);
  }

  static UKRT_INLINE StagedRows fill(Buffer& buffer, const Byte* lhs, Index row, Index step,
                                     Index words) {
    constexpr Index kWordStep = 4 * Index{Op::kLanes} * Op::kLhsBytes / sizeof(typename Op::Raw);
    const Index vectors = words / kGranule;
    auto* const to = opaque(&buffer[0]);
    const auto* data = reinterpret_cast<const Byte*>(opaque(to));
    if (Rows == 1 || step == Op::kLhsBytes) {
      UKRT_NO_UNROLL
      for (Index r = 0; r < Rows; ++r, lhs += row) {
        UKRT_NO_UNROLL
        for (Index v = 0; v < vectors; ++v)
          to[r * (kChunk / kGranule) + v] = convert_along<Op>(opaque(lhs), v);
      }
      return {data, kChunk * 4, kWordStep};
    }
    _Pragma("GCC unroll 2") for (Index v = 0; v < vectors * Rows; ++v) to[v] =
        convert_down<Op, Rows>(lhs, step, v);
    return {data, 4, Rows * kWordStep};
  }
};

}  // namespace
}  // namespace ukrt
