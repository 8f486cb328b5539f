// Converts lhs onto the stack, for instructions that broadcast a 32-bit word from memory. One
// conversion then serves a vector of words, where each word would need its own.
//
// Such an op sets kStaged, and gives kLanes, kLhsBytes (of one row in one step), and
//   load_rows<Rows>(at, step)  the words of adjacent rows, in the first lanes
//   convert<Rows>(raw)         a vector of words from a Raw, which holds Rows rows of each step in
//   turn
#pragma once

#include "runtime/kernel/op.h"
#include "runtime/simd/vector.h"

namespace ukrt {
namespace {

// For adjacent rows: each turn of the K loop converts one word of each. It works a few turns ahead,
// since loads from a store that is still in flight run at half the rate.
template <class Op, int Rows>
class StagingRing {
 public:
  static constexpr Index kSteps = Op::kSteps;
  static constexpr Index kLead = 4;
  static constexpr Index kSlotBytes = 4 * Rows;
  using Buffer = Vec<uint32_t, Rows>[2 * kLead];

  // For `turns` >= kLead calls of next(), and a `step` that is not negative.
  UKRT_INLINE StagingRing(Buffer& buffer, const Byte* lhs, Index step, Index turns)
      : slots_(reinterpret_cast<Byte*>(opaque(&buffer[0]))),
        last_(lhs + (turns - 1) * kSteps * step),
        step_(step),
        from_last_((1 - turns) * kSteps * step) {
    UKRT_UNROLL
    for (Index slot = 0; slot < kLead; ++slot) convert_into(slot * kSlotBytes);
  }

  UKRT_INLINE const Byte* next() {
    convert_into(slot_ ^ kLead * kSlotBytes);
    const Byte* const words = opaque(slots_ + slot_);
    slot_ = (slot_ + kSlotBytes) % sizeof(Buffer);
    return words;
  }

 private:
  // At the end it converts the last step again, so as to read nothing beyond it.
  UKRT_INLINE void convert_into(uintptr_t slot) {
    constexpr int kAtOnce = least(Rows, Op::kLanes);
    const Byte* const ahead = last_ + least(from_last_, 0);
    UKRT_UNROLL
    for (int row = 0; row < Rows; row += kAtOnce) {
      const auto words = Op::template load_rows<kAtOnce>(ahead + row * Op::kLhsBytes, step_);
      store(slots_ + slot + 4 * row, shuffle<kAtOnce, counting_from<0>>(words, words));
    }
    from_last_ += kSteps * step_;
  }

  Byte* slots_;
  uintptr_t slot_ = 0;
  const Byte* last_;
  Index step_, from_last_;
};

// The v-th vector of words from an lhs whose rows are adjacent. Lane l belongs to row l % Rows.
template <class Op, int Rows>
UKRT_INLINE auto convert_down(const Byte* lhs, Index step, Index v) {
  using Raw = typename Op::Raw;
  constexpr int kPiece = Rows * Op::kLhsBytes;
  constexpr Index kPieces = sizeof(Raw) / kPiece;
  return Op::template convert<Rows>(load_pieces<Raw, kPiece>(lhs + v * kPieces * step, step));
}

// Word w of row r is at data + r * row + w * kSteps * step.
struct StagedRows {
  const Byte* data;
  Index row, step;
};

// For rows that are each contiguous and, if Down, for a few adjacent rows, which would leave the
// ring's vectors mostly empty: converts a stretch at a time, between stretches of the K loop.
template <class Op, int Rows, bool Down>
struct StagingChunks {
  // Both count words in a row.
  static constexpr Index kGranule = Op::kLanes;
  static constexpr Index kChunk = 256 / most(Rows, 4);
  using Buffer = Vec<uint32_t, Op::kLanes>[Rows * kChunk / kGranule];

  static constexpr bool can_stage(Index row, Index step) {
    return step == Op::kLhsBytes || (Down && Rows > 1 && row == Op::kLhsBytes);
  }

  static UKRT_INLINE StagedRows fill(Buffer& buffer, const Byte* lhs, Index row, Index step,
                                     Index words) {
    using Raw = typename Op::Raw;
    constexpr Index kWordStep = 4 / Op::kSteps;
    const Index vectors = words / kGranule;
    auto* const to = opaque(&buffer[0]);
    const auto* data = reinterpret_cast<const Byte*>(opaque(to));
    if constexpr (Down && Rows > 1) {
      if (step != Op::kLhsBytes) {
        UKRT_NO_UNROLL
        for (Index v = 0; v < vectors * Rows; ++v) to[v] = convert_down<Op, Rows>(lhs, step, v);
        return {data, 4, Rows * kWordStep};
      }
    }
    UKRT_NO_UNROLL
    for (Index v = 0; v < vectors; ++v, lhs += sizeof(Raw)) {
      const Byte* from = lhs;
      UKRT_UNROLL
      for (Index r = 0; r < Rows; ++r, from = opaque(from + row))
        to[r * (kChunk / kGranule) + v] = Op::template convert<1>(load<Raw>(from));
    }
    return {data, kChunk * 4, kWordStep};
  }
};

}  // namespace
}  // namespace ukrt
