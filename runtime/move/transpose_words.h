// Transposes a matrix of any size into panels of 32-bit words, in one pass with nothing to plan.
// The movers of transpose.h take a pass for each edge, which costs a small matrix more than its
// copy.
#pragma once

#include "runtime/move/transpose.h"

namespace ukrt {
namespace {

// Form (word_op.h) says how a step of a line is stored, and widens it to a word.
template <class Simd, class Form>
class WordTransposer {
 public:
  // As Kernel::transpose_words describes it.
  static void run(const Byte* from, Index apart, Index lines, Index bytes, Byte* to, Index width) {
    // A piece may run on into the next lines, if they follow directly.
    const bool runs_on = apart == bytes && bytes % kStep == 0;
    for (Index first = 0, lane = 0; first < lines; first += kLanes, lane += kLanes) {
      if (lane == width) to += 4 * width * ceil_div(bytes, kStep), lane = 0;
      const Index left = lines - first, pitch = 4 * least(width, align_up(lane + left, kLanes));
      const Byte* const block = from + first * apart;
      Index done = left < kLanes ? 0 : runs_on && left >= kLanes + 3 ? bytes : bytes & -kPiece;
      move_pieces(block, apart, done, to + 4 * lane, pitch);
      for (; done < bytes; done += sizeof(Raw))
        move_edge(block + done, apart, left, least(bytes - done, sizeof(Raw)),
                  to + 4 * lane + (done >> floor_log2(kStep)) * pitch, pitch);
    }
  }

 private:
  using Raw = typename Form::Raw;
  static constexpr Index kLanes = Simd::kLanes, kStep = sizeof(Raw) / kLanes, kPiece = 4 * kStep;

  // Takes `bytes` from each of a vector's worth of lines, in whole pieces of four steps.
  static UKRT_INLINE void move_pieces(const Byte* from, Index apart, Index bytes, Byte* to,
                                      Index pitch) {
    for (; bytes > 0; bytes -= kPiece, from = opaque(from + kPiece)) {
      typename Simd::Words words[4];
      const Byte* line = from;
      UKRT_UNROLL
      for (auto& vector : words) {
        vector = Form::widen(gather_pieces<Raw, kPiece>(line, 4 * apart));
        line = opaque(line + apart);
      }
      zip_all_in_groups<Simd>(words);
      UKRT_UNROLL
      for (int i = 0; i < 4; ++i) {
        if (i * kStep >= bytes) return;
        store(to, words[i]);
        to = opaque(to + pitch);
      }
    }
  }

  // The same where lines or pieces run out, from a padded copy of up to a vector of each.
  static UKRT_INLINE void move_edge(const Byte* from, Index apart, Index lines, Index bytes,
                                    Byte* to, Index pitch) {
    Raw edge[kLanes];
    UKRT_UNROLL
    for (Raw& line : edge) line = Raw{};
    for (Index i = 0; i < least(lines, kLanes); i = opaque(i + 1))
      edge[i] = Simd::template load_part<Raw>(from + i * apart, bytes);
    move_pieces(reinterpret_cast<const Byte*>(edge), sizeof(Raw), bytes, to, pitch);
  }
};

}  // namespace
}  // namespace ukrt
