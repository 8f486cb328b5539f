// Arithmetic on a contiguous row of elements, as a tier supplies it.
#pragma once

#include "runtime/format/types.h"

namespace ukrt {

// The bits of two f32 or two s32.
struct Bounds {
  uint32_t low, high;
};

struct Rowwise {
  // Between f32 and `half`, which is kF16 or kBf16.
  void (*widen)(Element half, const Byte* from, Byte* to, Index count);
  void (*narrow)(Element half, const Byte* from, Byte* to, Index count);
  // In place, on kF32 or kS32. A NaN stays. `bias` may be null.
  void (*add_and_clamp)(Element sum, Byte* row, const Byte* bias, Bounds bounds, Index count);
  // Turns each 32 kF32 or kBf16 values into an lhs block; the blocks lie `to_step` bytes apart.
  void (*quantise)(Element value, const Byte* from, Byte* to, Index to_step, Index blocks);
};

}  // namespace ukrt
