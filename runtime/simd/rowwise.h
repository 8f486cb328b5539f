// Arithmetic on a contiguous row of elements, as a tier supplies it.
#pragma once

#include "runtime/format/types.h"

namespace ukrt {

struct Rowwise {
  // From kF16 or kBf16 to f32, or from kS8 or kU8 to s16.
  void (*widen)(Element narrow, const Byte* from, Byte* to, Index count);
  // From f32 to kF16 or kBf16.
  void (*narrow)(Element half, const Byte* from, Byte* to, Index count);
  // Turns each 32 kF32 or kBf16 values into an lhs block; the blocks lie `to_step` bytes apart.
  void (*quantise)(Element value, const Byte* from, Byte* to, Index to_step, Index blocks);
};

}  // namespace ukrt
