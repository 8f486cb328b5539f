// Pack and unpack, an element at a time. The core's traversal needs more stack and program memory
// than an AIE2 has to spare, and here the DMA engines are the fast way to change a layout.
#pragma once

#include "arch/aie2/fill.h"

namespace ukrt::aie2 {
namespace {

// The pointers are typed since Peano splits an access whose alignment it cannot see.
UKRT_INLINE void copy_element(void* to, const void* from, int bits) {
  if (bits == 32) {
    *static_cast<uint32_t*>(to) = *static_cast<const uint32_t*>(from);
  } else if (bits == 16) {
    *static_cast<uint16_t*>(to) = *static_cast<const uint16_t*>(from);
  } else {
    *static_cast<Byte*>(to) = *static_cast<const Byte*>(from);
  }
}

inline Status move_tiles(Tiling t, uint32_t flags, bool packing, uint32_t padding) {
  if (const Status status = check_tiling(t, flags, packing)) return status;
  const int bits = static_cast<int>(t.element_bytes) * 8;
  const View<2>& plain = t.plain;
  Index(&size)[4] = t.tiled.size;
  if (!packing) {  // tiles beyond the matrix are not read
    for (int d = 0; d < 2; ++d) size[d] = ceil_div(plain.size[d], size[d + 2]);
  }
  if (is_empty(t.tiled)) return kOk;
  for_each_point(t.tiled, [&](Index offset, Index down, Index across, Index i, Index j) {
    Byte* const tiled = address_of(t.tiled.buffer, offset, bits);
    const Index row = down * size[2] + i;
    const Index col = across * size[3] + j;
    if (row < plain.size[0] && col < plain.size[1]) {
      Byte* const element = address_of(
          plain.buffer, plain.offset + row * plain.stride[0] + col * plain.stride[1], bits);
      copy_element(packing ? tiled : element, packing ? element : tiled, bits);
    } else if (packing) {
      copy_element(tiled, &padding, bits);
    }
  });
  return kOk;
}

}  // namespace
}  // namespace ukrt::aie2
