// Whether two matrices of contiguous tiles share a byte. The core's search recurses and divides,
// which a matmul here has neither the stack nor the instructions for.
#pragma once

#include "runtime/check/overlap.h"

namespace ukrt::aie2 {
namespace {

// `count` runs of memory, `stride` bytes apart.
struct Repeat {
  Index count, stride;
};

struct TileGrid {
  const Byte* first;
  Repeat outer, inner;
  Index tile_bytes;
};

// Makes both strides positive and the outer one the larger, and returns the bytes of an inner line.
__attribute__((noinline)) inline Index put_in_order(TileGrid& grid) {
  const auto ascend = [&](Repeat& repeat) {
    grid.first += least((repeat.count - 1) * repeat.stride, 0);
    repeat.stride = magnitude(repeat.stride);
  };
  ascend(grid.outer);
  ascend(grid.inner);
  if (grid.outer.stride < grid.inner.stride) exchange(grid.outer, grid.inner);
  return (grid.inner.count - 1) * grid.inner.stride + grid.tile_bytes;
}

// Looks at lines only if the wholes meet, and at tiles only where lines do.
__attribute__((noinline)) inline bool share_a_byte(TileGrid& a, TileGrid&& b) {
  const Index a_line = put_in_order(a), b_line = put_in_order(b);
  if (!runs_meet(a.first, (a.outer.count - 1) * a.outer.stride + a_line, b.first,
                 (b.outer.count - 1) * b.outer.stride + b_line)) {
    return false;
  }
  for (Index i = 0; i < a.outer.count; ++i) {
    for (Index j = 0; j < b.outer.count; ++j) {
      const Byte* const x = a.first + i * a.outer.stride;
      const Byte* const y = b.first + j * b.outer.stride;
      if (!runs_meet(x, a_line, y, b_line)) continue;
      for (Index k = 0; k < a.inner.count; ++k) {
        for (Index l = 0; l < b.inner.count; ++l) {
          if (runs_meet(x + k * a.inner.stride, a.tile_bytes, y + l * b.inner.stride, b.tile_bytes))
            return true;
        }
      }
    }
  }
  return false;
}

}  // namespace
}  // namespace ukrt::aie2
