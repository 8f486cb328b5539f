// Strided copies and fills of up to four dimensions, broken down into a tier's movers.
#pragma once

#include "runtime/check/view.h"
#include "runtime/move/movers.h"

namespace ukrt {

// The order of the dimensions does not matter. A dimension of count 0 makes the box empty.
struct Box {
  const Byte* from;
  Byte* to;
  Index element_bytes;
  Loop dims[4];
};

void copy_box(const Movers& movers, const Box& box);

// Writes `run` elements at each point of the box, whose `from` side is not used.
void fill_box(const Movers& movers, const Box& box, Index run, uint64_t value);

namespace {

UKRT_INLINE void fill_view(const Movers& movers, const View<4>& view, Index run,
                           Index element_bytes, uint64_t value) {
  const int bits = static_cast<int>(element_bytes) * 8;
  Box box;
  box.from = nullptr;
  box.to = origin_of(view, bits);
  box.element_bytes = element_bytes;
  UKRT_UNROLL
  for (int d = 0; d < 4; ++d) box.dims[d] = {view.size[d], 0, byte_stride(view, d, bits)};
  fill_box(movers, box, run, value);
}

}  // namespace
}  // namespace ukrt
