// The shortcut for products that take less time than planning them would.
#pragma once

#include <cstring>

#include "runtime/host/block.h"
#include "runtime/host/cpu.h"
#include "runtime/host/weights.h"

namespace ukrt {
namespace {

// Too small for a second thread, and with a b that L2 holds with ease.
constexpr Index kSmallProduct = 1 << 21;

// Runs the tile after the region's last, which has only `spare` columns, through the stack. It
// takes the whole tile before it along, since a block of one is slow.
__attribute__((noinline)) void run_ragged_end(Choice choice, CpuBits cpu, Region& region,
                                              Index rows, Index spare) {
  constexpr Index kRowBytes = 2 * kCacheLine;
  alignas(kCacheLine) Byte sums[kTileRows * kRowBytes];
  const Index whole = least(region.n, 1);
  region.n -= whole;
  Region end = region;
  end.rhs += region.n * region.rhs_tile;
  end.n = whole + 1;
  end.out = sums;
  end.out_row = kRowBytes;
  end.out_down = choice.kernel->m0 * kRowBytes;
  const auto bytes =
      static_cast<size_t>(whole * region.out_across + spare * choice.kernel->out_bytes);
  for (Index first = 0; first < rows; first += kTileRows) {
    const Index count = least(kTileRows, rows - first);
    end.lhs = region.lhs + first * region.lhs_row;
    multiply_rows(choice, cpu, end, count, nullptr);
    Byte* const out = region.out + first * region.out_row + region.n * region.out_across;
    for (Index row = 0; row < count; ++row)
      std::memcpy(out + row * region.out_row, sums + row * kRowBytes, bytes);
  }
}

__attribute__((noinline)) bool try_tiles(const ukrt_matmul_params_t& p, Type type, CpuBits cpu) {
  const ukrt_weights_t* const weights = p.weights;
  if (weights != nullptr ? weights->for_panels : type != Type::kF32 || p.b.column_stride != 1)
    return false;
  const Choice choice = find_kernel(type, least(p.m, kTileRows), cpu, [&](const Kernel& kernel) {
    return weights != nullptr ? kernel.n0 == weights->n0 && kernel.k0 == weights->k0
                              : kernel.n0 <= p.n && kernel.k0 == 1;
  });
  if (choice.kernel == nullptr) return false;
  const Kernel& kernel = *choice.kernel;
  const bool accumulate = (p.flags & IREE_UK_FLAG_MMT4D_ACCUMULATE) != 0;
  const Index spare = p.n & (kernel.n0 - 1);
  if ((p.k & (kernel.k0 - 1)) != 0 || (spare != 0 && accumulate)) return false;
  const Index lhs_row = p.a.row_stride * kernel.lhs_nibbles / 2;
  const Index out_row = p.out.row_stride * kernel.out_bytes;
  Region region = {
      .lhs = static_cast<const Byte*>(p.a.data),
      .lhs_tile = kernel.m0 * lhs_row,
      .lhs_step = kernel.lhs_row_bytes,
      .lhs_row = lhs_row,
      .rhs = weights != nullptr ? panel_at(*weights, 0) : static_cast<const Byte*>(p.b.data),
      .rhs_tile = weights != nullptr ? weights->panel_bytes : kernel.rhs_tile_bytes,
      .rhs_step = weights != nullptr ? kernel.rhs_tile_bytes : p.b.row_stride * 4,
      .out = static_cast<Byte*>(p.out.data),
      .out_down = kernel.m0 * out_row,
      .out_across = Index{kernel.n0} * kernel.out_bytes,
      .out_row = out_row,
      .m = 0,
      .n = p.n >> floor_log2(kernel.n0),
      .k = p.k >> floor_log2(kernel.k0),
      .fetch = nullptr,
      .m0 = 0,
      .accumulate = accumulate,
      .narrow_out = kernel.out_bytes == 2};
  if (spare != 0 && weights != nullptr) {
    run_ragged_end(choice, cpu, region, p.m, spare);
    if (region.n == 0) return true;
  } else if (spare != 0) {  // The last tile overlaps the one before it, and the two make a block.
    Region last = region;
    last.rhs += (region.n - 1) * region.rhs_tile;
    last.out += (region.n - 1) * region.out_across;
    last.rhs_tile = last.out_across = spare * 4;
    last.n = 2;
    multiply_rows(choice, cpu, last, p.m, nullptr);
    if (--region.n == 0) return true;
  }
  multiply_rows(choice, cpu, region, p.m, nullptr);
  return true;
}

UKRT_INLINE bool try_panels(const ukrt_matmul_params_t& p, const PanelKernel& kernel,
                            const TypeTraits& traits, CpuBits cpu) {
  int32_t row_offsets[256];
  alignas(kCacheLine) Byte buffer[4096];  // for b packed, or a widened
  bool in_place = true;
  const Order order = p.weights != nullptr ? p.weights->order : order_for(kernel, p, in_place);
  if (!in_place || p.m > 256) return false;
  Band band;
  band.packed = nullptr;
  if (order == Order::kRows && kernel.sizes.k0 > 1 && p.m > kRowsToPackFor) {
    const bool fits =
        ((p.n + 15) & -16) * ((p.k + 3) & -4) * traits.rhs_bits <= 8 * Index{sizeof(buffer)};
    if (!fits && p.m > 2 * kRowsToPackFor) return false;
    band.packed = fits ? buffer : nullptr;
  }
  band.a = static_cast<const Byte*>(p.a.data);
  band.a_row = p.a.row_stride * (traits.lhs_bits / 8);
  if (widens_a(kernel, order)) {
    if (p.m * p.k * 4 > Index{sizeof(buffer)}) return false;
    load_rows({band.a, buffer, 2, {{p.m, band.a_row, p.k * 4}, {p.k, 2, 2}, kOnce, kOnce}},
              traits.lhs, cpu);
    band.a = buffer;
    band.a_row = p.k * 4;
  }
  band.b = p.weights != nullptr ? panels_at(kernel, *p.weights, 0, 0, p.n)
                                : plain_panels(kernel, order, p.b, p.n);
  band.out = static_cast<Byte*>(p.out.data);
  band.out_row = p.out.row_stride * (traits.out_bits / 8);
  band.n = p.n;
  band.k = p.k;
  band.ahead = 0;
  band.row_offsets = row_offsets;
  band.knows_offsets = false;
  band.accumulate = (p.flags & IREE_UK_FLAG_MMT4D_ACCUMULATE) != 0;
  band.narrow_out = traits.out_bits == 16;
  multiply_bands(kernel, band, p.m, order);
  return true;
}

// A small product of row-major matrices needs no plan, and cannot overflow. Returns
// false, with nothing done, for any other call, valid or not.
UKRT_INLINE bool try_in_place(const ukrt_matmul_params_t& p) {
  const ukrt_weights_t* const weights = p.weights;
  const Index b_strides = weights != nullptr ? 0 : p.b.row_stride | p.b.column_stride;
  if ((bits_beyond(p.m | p.n | p.k, 10) |
       bits_beyond(p.a.row_stride | b_strides | p.out.row_stride, 20) |
       (p.flags & ~(IREE_UK_FLAG_MMT4D_TYPE_MASK | IREE_UK_FLAG_MMT4D_ACCUMULATE))) != 0 ||
      p.m * p.n * p.k == 0 || (p.m + 32) * p.n * p.k > kSmallProduct || p.a.column_stride != 1 ||
      p.out.column_stride != 1 || p.out.row_stride < p.n || p.bias != nullptr || p.threads < 0 ||
      p.a.data == nullptr || p.out.data == nullptr) {
    return false;
  }
  const Type type = type_of(p.flags);
  if (weights != nullptr ? weights->element != traits_of(type).rhs || weights->k != p.k ||
                               weights->n != p.n || is_block_scaled(type)
                         : p.b.data == nullptr) {
    return false;
  }
  const CpuBits cpu = *(p.cpu_data != nullptr ? p.cpu_data : machine().cpu_data);
  const PanelKernel* const panels = panels_for(p, cpu);
  return panels != nullptr ? try_panels(p, *panels, traits_of(type), cpu) : try_tiles(p, type, cpu);
}

}  // namespace
}  // namespace ukrt
