// The block-scaled formats: what each stands for, and how it lies once packed. docs/quantised.md
// describes them for users.
#pragma once

#include "runtime/base.h"

namespace ukrt {

// One row of one lhs tile. It stands for scale * values[k].
struct LhsBlock {
  int8_t values[IREE_UK_BLOCK_DEPTH];  // -127 to 127
  float scale;
  // Of the values; it cancels the offset of unsigned weights. For a format with minimums it is an
  // f32, times the scale. For one with halves it is two s16, one for each. See also
  // sums_hold_offset.
  int32_t negated_sum;
};
static_assert(sizeof(LhsBlock) == IREE_UK_BLOCK_BYTES_LHS);

// The values of a format whose four bits index a table.
using CodeBook = int8_t[16];

// A GGUF block is one group of 32 weights, or a super-block of eight. A weight's code q stands for
//
//   d * s * (q - offset) - dmin * m     d and dmin: an f16 for the block; s and m: a group's bytes
//
// less the terms that a format lacks. A tile is one block of N0 columns. It holds each of these
// fields for all its columns in turn, and then the next:
//
//   for each group, `bits` planes of four bytes, which hold its codes as for_each_piece says
//   d, dmin, every s, every m
struct BlockFormat {
  enum Scale : uint8_t {
    kHalf,         // d alone; a minimum is added, not taken off
    kExponent,     // 2^(s - 128), with no d
    kSixBits,      // d * s
    kLess32,       // d * (s - 32)
    kSignedHalves  // d * s, with a signed s for each 16 weights
  };

  const char* name;
  uint8_t gguf_type, gguf_bytes;
  uint8_t bits, offset;  // eight-bit codes are signed
  Scale scale;
  bool has_minimums = false;
  const CodeBook* code_book = nullptr;  // its entry stands in for q

  // Always inlined, or an unoptimised build would have weak symbols that its tiers share.
  [[nodiscard, gnu::always_inline]] constexpr int groups() const {
    return scale >= kSixBits ? 8 : 1;
  }
  [[nodiscard, gnu::always_inline]] constexpr int halves() const {
    return scale == kSignedHalves ? 2 : 1;
  }
  // Where fields begin in one column's bytes.
  [[nodiscard, gnu::always_inline]] constexpr int d_at() const { return groups() * 4 * bits; }
  [[nodiscard, gnu::always_inline]] constexpr int s_at() const {
    return d_at() + (scale == kExponent ? 0 : has_minimums ? 4 : 2);
  }
  [[nodiscard, gnu::always_inline]] constexpr int m_at() const {
    return s_at() + (scale == kHalf ? 0 : groups() * halves());
  }
  [[nodiscard, gnu::always_inline]] constexpr int packed_bytes() const {
    return m_at() + (has_minimums && scale != kHalf ? groups() : 0);
  }
};

namespace {

// Some bits of the four codes of a quad, which is four consecutive k. Each code's are in its own
// byte of the plane, `shift` places too high.
struct Piece {
  int plane, shift;
  uint32_t mask;  // of a code
};

// The first quads are the low bits of a plane each, so one mask decodes them. The others take the
// planes' top bits in turn.
template <class Visit>
UKRT_INLINE constexpr void for_each_piece(int bits, int quad, Visit visit) {
  if (quad < bits) return visit(Piece{quad, 0, (1U << bits) - 1});
  const int spare = 8 - bits, first = (quad - bits) * bits;
  UKRT_UNROLL
  for (int i = 0; i < 3; ++i) {  // no code is in more
    const int plane = first / spare + i, at = plane * spare - first;
    const uint32_t mask = ((1U << spare) - 1) << (at + 8) >> 8 & ((1U << bits) - 1);
    if (mask != 0) visit(Piece{plane, bits - at, mask});
  }
}

constexpr CodeBook kNonLinear = {-127, -104, -83, -65, -49, -35, -22, -10,
                                 1,    13,   25,  38,  53,  69,  89,  113};
// Twice the values of E2M1, plus 12.
constexpr CodeBook kFourBitFloats = {12, 13, 14, 15, 16, 18, 20, 24, 12, 11, 10, 9, 8, 6, 4, 0};

// The first two are mmt4d types as well. gemm/gguf.cc says where each one's bits lie in a file.
constexpr BlockFormat kBlockFormats[] = {
    {"q4_0", 2, 18, 4, 8, BlockFormat::kHalf},
    {"q8_0", 8, 34, 8, 0, BlockFormat::kHalf},
    {"q4_1", 3, 20, 4, 0, BlockFormat::kHalf, true},
    {"q5_0", 6, 22, 5, 16, BlockFormat::kHalf},
    {"q5_1", 7, 24, 5, 0, BlockFormat::kHalf, true},
    {"q4_k", 12, 144, 4, 0, BlockFormat::kSixBits, true},
    {"q5_k", 13, 176, 5, 0, BlockFormat::kSixBits, true},
    {"q6_k", 14, 210, 6, 32, BlockFormat::kSignedHalves},
    {"iq4_nl", 20, 18, 4, 0, BlockFormat::kHalf, false, &kNonLinear},
    {"iq4_xs", 23, 136, 4, 0, BlockFormat::kLess32, false, &kNonLinear},
    {"mxfp4", 39, 17, 4, 12, BlockFormat::kExponent, false, &kFourBitFloats}};
constexpr int kBlockFormatCount = sizeof(kBlockFormats) / sizeof(BlockFormat);
constexpr int kMmt4dBlockFormats = 2;

// Whether the lhs's negated sums come multiplied by the format's offset, which mmt4d's may not.
constexpr bool sums_hold_offset(int index) {
  const BlockFormat& format = kBlockFormats[index];
  return index >= kMmt4dBlockFormats && format.offset != 0 && format.halves() == 1;
}

}  // namespace
}  // namespace ukrt
