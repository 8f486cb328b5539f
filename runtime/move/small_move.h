// Compilers pack and unpack a tile or a small block at a time, where planning the copy would take
// longer than making it. This hands the usual such calls straight to one mover.
#pragma once

#include "runtime/check/tiling.h"
#include "runtime/move/movers.h"

namespace ukrt {
namespace {

// For a row-major matrix of whole, dense tiles, too small to overflow or to leave the cache.
// Returns false, with nothing done, for any other call, valid or not. `t` is as the caller gave it.
template <bool Packing>
UKRT_INLINE bool try_small_move(const Movers& movers, const Tiling& t, uint32_t flags) {
  const auto& [plain, tiled, element] = t;
  const auto& size = tiled.size;
  const Index places = plain.offset | plain.stride[0] | tiled.offset | tiled.stride[0];
  if ((bits_beyond(size[0] | size[1] | size[2] | size[3], 8) |
       bits_beyond(places, kIndexBits - 13) | bits_beyond(plain.size[0] | plain.size[1], 8) |
       (flags & ~kPackFlags)) != 0) {
    return false;
  }
  const bool literal = (flags & IREE_UK_FLAG_LITERAL_STRIDES) != 0;
  const auto is = [=](Index stride, Index dense) {
    return stride == dense || (stride == 0 && !literal);
  };
  const Index tile = size[2] * size[3];
  const bool outer = (flags & IREE_UK_FLAG_PACK_TRANSPOSE_OUTER) != 0;
  const bool inner = (flags & IREE_UK_FLAG_PACK_TRANSPOSE_INNER) != 0;
  const Index rows = inner ? size[3] : size[2];
  const Index cols = inner ? size[2] : size[3];
  Loop down = {outer ? size[1] : size[0], rows * plain.stride[0] * element,
               (outer ? tile : tiled.stride[0]) * element};
  Loop across = {outer ? size[0] : size[1], cols * element,
                 (outer ? tiled.stride[0] : tile) * element};
  if (!is(plain.stride[1], 1) || !is(tiled.stride[3], 1) || !is(tiled.stride[2], size[3]) ||
      !is(tiled.stride[1], tile) || plain.size[0] != down.count * rows ||
      plain.size[1] != across.count * cols || plain.stride[0] < plain.size[1] ||
      tiled.stride[0] < size[1] * tile || plain.size[0] * plain.size[1] * element == 0 ||
      (tile & (tile - 1)) != 0 || most(rows, cols) > 32 || plain.buffer == nullptr ||
      tiled.buffer == nullptr) {
    return false;
  }

  // As a pack, until the end.
  const auto log2 = [](Index power) { return floor_log2(static_cast<uint32_t>(power)); };
  const Index run = cols * element;
  Move move = {address_of(plain.buffer, plain.offset * element, 8),
               address_of(tiled.buffer, tiled.offset * element, 8),
               plain.stride[0] * element,
               0,
               across,
               down};
  if (runs_meet(move.from, ((plain.size[0] - 1) * plain.stride[0] + plain.size[1]) * element,
                move.to, ((size[0] - 1) * tiled.stride[0] + size[1] * tile) * element)) {
    return false;
  }
  Loop calls = kOnce;
  MoveFunction mover = nullptr;
  if (inner && rows > 1 && cols > 1) {  // each tile is transposed
    move.to_row = rows * element;
    if (run >= Movers::kShortestToRow)
      mover =
          movers.transpose[log2(element)][log2(Packing ? rows : cols)][log2(Packing ? cols : rows)];
  } else if (run >= Movers::kShortestToRow && run <= kCacheLine) {  // each row of a tile is a run
    mover = movers.copy_run[log2(run)];
    if (rows > 1) {
      calls = down;
      move.inner = {rows, move.from_row, run};
      move.outer = across;
    }
  } else if (run <= 8 && !outer &&
             plain.size[1] * element % Movers::kShortestToRow ==
                 0) {  // several tiles are transposed together
    const int tiles = log2(least(least(32, kCacheLine >> log2(run)), across.count & -across.count));
    move.to_row = rows * run;
    move.inner = {across.count >> tiles, across.from << tiles, across.to << tiles};
    mover = movers.transpose[log2(run)][Packing ? log2(rows) : tiles][Packing ? tiles : log2(rows)];
  }
  if (mover == nullptr) return false;
  for (Index call = 0; call < calls.count; ++call) {
    Move one = move;
    one.from += call * calls.from;
    one.to += call * calls.to;
    if constexpr (!Packing) {
      one = {one.to,       const_cast<Byte*>(one.from), one.to_row,
             one.from_row, reversed(one.inner),         reversed(one.outer)};
    }
    mover(one);
  }
  return true;
}

}  // namespace
}  // namespace ukrt
