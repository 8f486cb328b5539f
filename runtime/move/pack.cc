// Pack and unpack: one traversal, in two directions.
#include "runtime/api/ops.h"
#include "runtime/move/copy.h"
#include "runtime/move/small_move.h"

namespace ukrt {
namespace {

// A range of tiles along one axis, and the first `count` positions within each.
struct Span {
  Index first_tile, tiles, count;
};

// The matrix's whole tiles along one axis, and then its last, partial one.
struct Axis {
  Span data[2];
};

UKRT_INLINE Axis axis_of(const Tiling& t, int d) {
  const Index tile = t.tiled.size[d + 2];
  const Index size = t.plain.size[d];
  const bool power_of_two = (tile & (tile - 1)) == 0;
  const Index whole = power_of_two ? size >> floor_log2(static_cast<uint32_t>(tile)) : size / tile;
  const Index rest = size - whole * tile;
  return {{{0, whole, tile}, {whole, rest != 0 ? 1 : 0, rest}}};
}

// The box of the tiled side alone.
UKRT_INLINE Box tiled_box(const Tiling& t, const Span& down, const Span& across) {
  const int bits = static_cast<int>(t.element_bytes) * 8;
  const Index count[4] = {down.tiles, across.tiles, down.count, across.count};
  Box box;
  box.from = nullptr;
  box.to = origin_of(t.tiled, bits);
  box.element_bytes = t.element_bytes;
  UKRT_UNROLL
  for (int d = 0; d < 4; ++d) box.dims[d] = {count[d], 0, byte_stride(t.tiled, d, bits)};
  box.to += down.first_tile * box.dims[0].to + across.first_tile * box.dims[1].to;
  return box;
}

void copy_tiles(const Movers& movers, const Tiling& t, const Axis& down, const Axis& across,
                bool packing) {
  const int bits = static_cast<int>(t.element_bytes) * 8;
  const Index strides[2] = {byte_stride(t.plain, 0, bits), byte_stride(t.plain, 1, bits)};
  for (const Span& rows : down.data) {
    for (const Span& cols : across.data) {
      if (rows.tiles == 0 || cols.tiles == 0) continue;
      Box box = tiled_box(t, rows, cols);
      Byte* const plain =
          origin_of(t.plain, bits) + (rows.first_tile * t.tiled.size[2] * strides[0] +
                                      cols.first_tile * t.tiled.size[3] * strides[1]);
      UKRT_UNROLL
      for (int d = 0; d < 2; ++d) {
        box.dims[d].from = box.dims[d].count > 1 ? t.tiled.size[d + 2] * strides[d] : 0;
        box.dims[d + 2].from = strides[d];
      }
      box.from = packing ? plain : box.to;
      if (!packing) {
        box.to = plain;
        for (Loop& dim : box.dims) dim = reversed(dim);
      }
      copy_box(movers, box);
    }
  }
}

// With no unit stride, the source has no runs for the movers to load. This gathers a patch of it
// at a time into rows on the stack, and packs those. False if even one tile is too large for that.
__attribute__((noinline)) bool pack_through_rows(const Movers& movers, const Tiling& t) {
  constexpr Index kPatchBytes = 4096;
  alignas(kCacheLine) Byte patch[kPatchBytes];
  const int bits = static_cast<int>(t.element_bytes) * 8;
  const Index tile_rows = t.tiled.size[2];
  const Index tile_cols = t.tiled.size[3];
  const Index capacity = kPatchBytes / t.element_bytes;
  if (tile_rows * tile_cols > capacity) return false;
  const Index rows_wanted =
      tile_rows * tile_cols * 16 <= capacity ? round_up(16, tile_rows) : tile_rows;
  const Index patch_cols =
      least(capacity / rows_wanted / tile_cols * tile_cols, round_up(t.plain.size[1], tile_cols));
  const Index patch_rows = capacity / patch_cols / tile_rows * tile_rows;
  const Index row_stride = byte_stride(t.plain, 0, bits);
  const Index col_stride = byte_stride(t.plain, 1, bits);
  Tiling part = {{patch, 0, {0, 0}, {patch_cols, 1}}, t.tiled, t.element_bytes};
  for (Index row = 0; row < t.plain.size[0]; row += patch_rows) {
    for (Index col = 0; col < t.plain.size[1]; col += patch_cols) {
      part.plain.size[0] = least(patch_rows, t.plain.size[0] - row);
      part.plain.size[1] = least(patch_cols, t.plain.size[1] - col);
      part.tiled.offset = t.tiled.offset + row / tile_rows * t.tiled.stride[0] +
                          col / tile_cols * t.tiled.stride[1];
      movers.compact[floor_log2(static_cast<uint32_t>(t.element_bytes))](
          {origin_of(t.plain, bits) + (row * row_stride + col * col_stride),
           patch,
           0,
           0,
           {part.plain.size[1], col_stride, t.element_bytes},
           {part.plain.size[0], row_stride, patch_cols * t.element_bytes}});
      copy_tiles(movers, part, axis_of(part, 0), axis_of(part, 1), true);
    }
  }
  return true;
}

void pack_tiling(const Movers& movers, const Tiling& t, uint64_t padding) {
  const Axis down = axis_of(t, 0);
  const Axis across = axis_of(t, 1);
  const auto pad = [&](const Span& rows, const Span& cols) {
    if (rows.tiles != 0 && cols.tiles != 0) fill_box(movers, tiled_box(t, rows, cols), 1, padding);
  };
  // A partial tile is padded whole and then written over, since long runs are quicker than short.
  const auto tiles_from = [&](Index first, int d) {
    return Span{first, t.tiled.size[d] - first, t.tiled.size[d + 2]};
  };
  pad(tiles_from(down.data[0].tiles, 0), tiles_from(0, 1));
  pad(down.data[0], tiles_from(across.data[0].tiles, 1));
  if (is_empty(t.plain)) return;
  const bool has_runs = t.plain.stride[0] == 1 || t.plain.stride[1] == 1;
  if (has_runs || !pack_through_rows(movers, t)) copy_tiles(movers, t, down, across, true);
}

__attribute__((noinline)) Status pack_any(const iree_uk_pack_params_t& params, CpuBits cpu) {
  Tiling tiling = tiling_of(params);
  if (tiling.element_bytes == 0) return pack_blocks(params, cpu);
  if (const Status status = check_tiling(tiling, params.flags, true)) return status;
  if (!is_empty(tiling.tiled)) pack_tiling(movers_for(cpu), tiling, params.padding_value);
  return kOk;
}

__attribute__((noinline)) Status unpack_any(const iree_uk_unpack_params_t& params, CpuBits cpu) {
  Tiling tiling = tiling_of(params);
  if (const Status status = check_tiling(tiling, params.flags, false)) return status;
  if (is_empty(tiling.plain)) return kOk;
  copy_tiles(movers_for(cpu), tiling, axis_of(tiling, 0), axis_of(tiling, 1), false);
  return kOk;
}

}  // namespace

Status pack(const iree_uk_pack_params_t& params, CpuBits cpu) {
  return try_small_move<true>(movers_for(cpu), tiling_of(params), params.flags)
             ? kOk
             : pack_any(params, cpu);
}

Status unpack(const iree_uk_unpack_params_t& params, CpuBits cpu) {
  return try_small_move<false>(movers_for(cpu), tiling_of(params), params.flags)
             ? kOk
             : unpack_any(params, cpu);
}

Status fill(const iree_uk_fill_params_t& params, CpuBits cpu) {
  View<5> v;
  if (const Status status = check_fill(params, v)) return status;
  if (is_empty(v)) return kOk;
  const View<4> runs = {v.buffer,
                        v.offset,
                        {v.size[0], v.size[1], v.size[2], v.size[3]},
                        {v.stride[0], v.stride[1], v.stride[2], v.stride[3]}};
  fill_view(movers_for(cpu), runs, params.inner_size, element_bytes_of(params.flags), params.value);
  return kOk;
}

}  // namespace ukrt
