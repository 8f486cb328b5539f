// What becomes of a strip's finished sums on their way to the output, as a tier supplies it. It is
// the same for rows and columns, so that a product can run transposed. For sum (i, j):
//
//   s = sum + sum biases - what the zero points add to it           in integers, if the sums are
//   y = clamp(activation(s * scales + biases + old))
//   out = round(y / out_scale) + out_zero_point                      if the output is 8 or 32 bits
#pragma once

#include "runtime/format/types.h"

namespace ukrt {

// s32 or f32 values that lie `step` bytes apart, and `per_item` from one product to the next.
struct Values {
  const Byte* data;
  Index step, per_item;
};

// The terms that rows and columns each have. One that is not given has a neutral value.
enum Term : uint8_t { kZeroPoint, kSumBias, kScale, kBias, kTermCount };

struct Epilogue {
  Values rows[kTermCount], columns[kTermCount];
  // Of a row of the lhs and a column of the rhs, where the other side has a zero point.
  Values row_sums;
  const Byte* column_sums;
  uint32_t depth;
  Element sum, out;
  bool in_floats;  // else it stays in exact integers
  bool clamps;
  uint8_t activation;
  uint32_t low, high;  // the bits of two f32, or of two s32
  float out_scale;     // 0 for none
  int32_t out_zero_point;
};

// Rows `first` on of the epilogue's. `old`, if there is one, holds 32-bit values. `out` may be
// `sums`.
struct SumRows {
  const Byte *sums, *old;
  Byte* out;
  Index sums_pitch, old_pitch, out_pitch;
  Index first, rows, columns;
};

struct Finisher {
  void (*run)(const Epilogue&, const SumRows&);
};

}  // namespace ukrt
