// Turns the parameters of pack, unpack and fill into checked views.
#pragma once

#include "runtime/check/overlap.h"
#include "runtime/format/types.h"

namespace ukrt {

// A matrix and its tiles. The transposes are undone: `tiled` is [down][across][row][column].
struct Tiling {
  View<2> plain;
  View<4> tiled;
  Index element_bytes;
};

namespace {

constexpr uint32_t kFillFlags = IREE_UK_FLAG_FILL_TYPE_MASK | IREE_UK_FLAG_LITERAL_STRIDES;
constexpr uint32_t kPackFlags =
    kFillFlags | IREE_UK_FLAG_PACK_TRANSPOSE_INNER | IREE_UK_FLAG_PACK_TRANSPOSE_OUTER;

UKRT_INLINE Tiling tiling_of(const iree_uk_pack_params_t& p) {
  return {{p.in_buffer, p.in_offset, {p.in_size0, p.in_size1}, {p.in_stride0, p.in_stride1}},
          {p.out_buffer,
           p.out_offset,
           {p.out_size0, p.out_size1, p.out_size2, p.out_size3},
           {p.out_stride0, p.out_stride1, p.out_stride2, p.out_stride3}},
          element_bytes_of(p.flags)};
}

UKRT_INLINE Tiling tiling_of(const iree_uk_unpack_params_t& p) {
  return {{p.out_buffer, p.out_offset, {p.out_size0, p.out_size1}, {p.out_stride0, p.out_stride1}},
          {p.in_buffer,
           p.in_offset,
           {p.in_size0, p.in_size1, p.in_size2, p.in_size3},
           {p.in_stride0, p.in_stride1, p.in_stride2, p.in_stride3}},
          element_bytes_of(p.flags)};
}

UKRT_INLINE Status check_tiling_sizes(const Tiling& t) {
  if (has_negative_size(t.plain) || has_negative_size(t.tiled)) return IREE_UK_STATUS_NEGATIVE_SIZE;
  return is_tile_size(t.tiled.size[2]) && is_tile_size(t.tiled.size[3]) ? kOk
                                                                        : IREE_UK_STATUS_BAD_TILE;
}

constexpr bool covers(Index tiles, Index tile, Index size) {
  Index covered = 0;
  return mul_overflows(tiles, tile, &covered) || covered >= size;
}

// Checks each side that the op will touch. An empty `tiled` implies an empty `plain`.
UKRT_INLINE Status check_sides(Tiling& t, int plain_bits, int tiled_bits, uint32_t flags,
                               bool packing) {
  if (packing && !is_empty(t.tiled)) {
    if (const Status status = check_output(t.tiled, tiled_bits, flags)) return status;
  }
  if (is_empty(t.plain)) return kOk;
  Status status =
      packing ? check_input(t.plain, plain_bits, flags) : check_output(t.plain, plain_bits, flags);
  if (status == kOk && !packing) status = check_input(t.tiled, tiled_bits, flags);
  if (status != kOk) return status;
  return overlap(footprint_of(t.plain, plain_bits), footprint_of(t.tiled, tiled_bits))
             ? IREE_UK_STATUS_OUTPUT_IS_INPUT
             : kOk;
}

UKRT_INLINE Status check_tiling(Tiling& t, uint32_t flags, bool packing) {
  if (t.element_bytes == 0) return IREE_UK_STATUS_UNKNOWN_TYPE;
  if ((flags & ~kPackFlags) != 0) return IREE_UK_STATUS_UNKNOWN_FLAGS;
  if (const Status status = check_tiling_sizes(t)) return status;
  const bool outer = (flags & IREE_UK_FLAG_PACK_TRANSPOSE_OUTER) != 0;
  const bool inner = (flags & IREE_UK_FLAG_PACK_TRANSPOSE_INNER) != 0;
  Index(&size)[4] = t.tiled.size;
  if (!covers(outer ? size[1] : size[0], inner ? size[3] : size[2], t.plain.size[0]) ||
      !covers(outer ? size[0] : size[1], inner ? size[2] : size[3], t.plain.size[1])) {
    return IREE_UK_STATUS_TILES_DO_NOT_COVER;
  }
  const int bits = static_cast<int>(t.element_bytes) * 8;
  if (const Status status = check_sides(t, bits, bits, flags, packing)) return status;
  const auto swap_with_next = [&](int d) {
    exchange(size[d], size[d + 1]);
    exchange(t.tiled.stride[d], t.tiled.stride[d + 1]);
  };
  if (outer) swap_with_next(0);
  if (inner) swap_with_next(2);
  return kOk;
}

// The run is the view's last dimension. If the view is empty, its strides have not been checked.
UKRT_INLINE Status check_fill(const iree_uk_fill_params_t& p, View<5>& view) {
  view = {p.out_buffer,
          p.out_offset,
          {p.size0, p.size1, p.size2, p.size3, p.inner_size},
          {p.out_stride0, p.out_stride1, p.out_stride2, p.out_stride3, 1}};
  const Index element_bytes = element_bytes_of(p.flags);
  if (element_bytes == 0) return IREE_UK_STATUS_UNKNOWN_TYPE;
  if ((p.flags & ~kFillFlags) != 0) return IREE_UK_STATUS_UNKNOWN_FLAGS;
  if (has_negative_size(view)) return IREE_UK_STATUS_NEGATIVE_SIZE;
  return is_empty(view) ? kOk : check_output(view, static_cast<int>(element_bytes) * 8, p.flags);
}

}  // namespace
}  // namespace ukrt
