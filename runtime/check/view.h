// A strided array as the caller describes it, and the checks that make it safe to walk.
#pragma once

#include "runtime/base.h"

namespace ukrt {

// Offset, sizes and strides count elements.
template <int Rank>
struct View {
  const void* buffer;
  Index offset;
  Index size[Rank];
  Index stride[Rank];
};

namespace {

constexpr Index kMaxTileSize = 32767;

constexpr bool is_tile_size(Index size) { return size >= 1 && size <= kMaxTileSize; }

template <int Rank>
UKRT_INLINE bool is_empty(const View<Rank>& view) {
  bool empty = false;
  UKRT_UNROLL
  for (int d = 0; d < Rank; ++d) empty |= view.size[d] == 0;
  return empty;
}

template <int Rank>
UKRT_INLINE bool has_negative_size(const View<Rank>& view) {
  Index sizes = 0;
  UKRT_UNROLL
  for (int d = 0; d < Rank; ++d) sizes |= view.size[d];
  return sizes < 0;
}

// Gives each stride that was left at zero its dense value. False on overflow.
template <int Rank>
UKRT_INLINE bool resolve_strides(View<Rank>& view, uint32_t flags) {
  if ((flags & IREE_UK_FLAG_LITERAL_STRIDES) != 0) return true;
  if (view.stride[Rank - 1] == 0) view.stride[Rank - 1] = 1;
  bool overflow = false;
  UKRT_UNROLL
  for (int d = Rank - 2; d > 0; --d) {
    if (view.stride[d] != 0) continue;
    Index dense = 0;
    overflow |= mul_overflows(view.size[d + 1], view.stride[d + 1], &dense);
    view.stride[d] = dense;
  }
  return !overflow;
}

// Whether an Index can count the bytes from the buffer's start to any element, and between any two.
template <int Rank>
UKRT_INLINE bool reach_fits(const View<Rank>& view, int bits) {
  constexpr auto unsigned_magnitude = [](Index a) {
    return a < 0 ? 0 - static_cast<uintptr_t>(a) : static_cast<uintptr_t>(a);
  };
  uintptr_t reach = unsigned_magnitude(view.offset);
  bool overflow = false;
  UKRT_UNROLL
  for (int d = 0; d < Rank; ++d) {
    uintptr_t extent = 0;
    overflow |= mul_overflows(static_cast<uintptr_t>(view.size[d] - 1),
                              unsigned_magnitude(view.stride[d]), &extent);
    overflow |= __builtin_add_overflow(reach, extent, &reach);
  }
  return !overflow && reach < (static_cast<uintptr_t>(INTPTR_MAX) >> (bits / 16));
}

// Taken in order of stride, each dimension must step clear of all that the ones before it reach.
template <int Rank>
bool overlaps_in_any_order(const View<Rank>& view) {
  for (int d = 0; d < Rank; ++d) {
    if (view.size[d] == 1) continue;
    const Index stride = magnitude(view.stride[d]);
    Index reach_below = 0;
    for (int other = 0; other < Rank; ++other) {
      if (other == d || view.size[other] == 1 || magnitude(view.stride[other]) > stride) continue;
      reach_below += (view.size[other] - 1) * magnitude(view.stride[other]);
    }
    if (stride <= reach_below) return true;
  }
  return false;
}

// Whether each stride clears the later dimensions, after swapping the first two if asked.
template <int Rank>
UKRT_INLINE bool strides_fall_in_order(const View<Rank>& view, bool swap_outer) {
  Index reach = 0;
  bool in_order = true;
  UKRT_UNROLL
  for (int place = Rank - 1; place >= 0; --place) {
    const int d = swap_outer && place < 2 ? 1 - place : place;
    if (view.size[d] == 1) continue;
    in_order &= view.stride[d] > reach;
    reach += (view.size[d] - 1) * view.stride[d];
  }
  return in_order;
}

// For a view whose reach fits. Row-major and column-major orders of tiles take a short pass.
template <int Rank>
UKRT_INLINE bool overlaps_itself(const View<Rank>& view) {
  return !strides_fall_in_order(view, false) && !strides_fall_in_order(view, true) &&
         overlaps_in_any_order(view);
}

template <int Rank>
UKRT_INLINE Status check_reach(View<Rank>& view, int bits, uint32_t flags) {
  if (view.buffer == nullptr) return IREE_UK_STATUS_NULL_POINTER;
  const bool fits = resolve_strides(view, flags) && reach_fits(view, bits);
  return fits ? kOk : IREE_UK_STATUS_REACH_OVERFLOW;
}

// A zero that would repeat elements has more likely been forgotten than meant.
constexpr bool is_forgotten(Index stride, Index size, uint32_t flags) {
  return stride == 0 && size > 1 && (flags & IREE_UK_FLAG_LITERAL_STRIDES) == 0;
}

// Rows of GGUF blocks are contiguous and apart. Any other strides are likely swapped, or not bytes.
constexpr bool has_rows_of_blocks(const View<2>& bytes, uint32_t flags) {
  return (flags & IREE_UK_FLAG_LITERAL_STRIDES) != 0 ||
         (bytes.stride[1] == 1 &&
          (bytes.size[0] == 1 || magnitude(bytes.stride[0]) >= bytes.size[1]));
}

// These two resolve and check a view that is not empty.
template <int Rank>
UKRT_INLINE Status check_input(View<Rank>& view, int bits, uint32_t flags) {
  if (const Status status = check_reach(view, bits, flags)) return status;
  return is_forgotten(view.stride[0], view.size[0], flags) ? IREE_UK_STATUS_ZERO_STRIDE : kOk;
}

template <int Rank>
UKRT_INLINE Status check_output(View<Rank>& view, int bits, uint32_t flags) {
  if (const Status status = check_reach(view, bits, flags)) return status;
  return overlaps_itself(view) ? IREE_UK_STATUS_OUTPUT_OVERLAPS : kOk;
}

// For 4-bit elements, `count` must be even.
constexpr Index bytes_of(Index count, int bits) {
  return bits == 4 ? count >> 1 : count * (bits >> 3);
}

// The buffer itself may lie outside the allocation, so the sum is made in integers.
UKRT_INLINE Byte* address_of(const void* buffer, Index offset, int bits) {
  const uintptr_t address =
      reinterpret_cast<uintptr_t>(buffer) + static_cast<uintptr_t>(bytes_of(offset, bits));
  return reinterpret_cast<Byte*>(address);  // NOLINT(performance-no-int-to-ptr)
}

template <int Rank>
UKRT_INLINE Byte* origin_of(const View<Rank>& view, int bits) {
  return address_of(view.buffer, view.offset, bits);
}

// A dimension of size 1 may have any stride, even one too large to count in bytes.
template <int Rank>
UKRT_INLINE Index byte_stride(const View<Rank>& view, int d, int bits) {
  return view.size[d] == 1 ? 0 : bytes_of(view.stride[d], bits);
}

}  // namespace
}  // namespace ukrt
