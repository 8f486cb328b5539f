// Finds a panel kernel, and runs it down the rows of a slab of b.
#pragma once

#include "runtime/host/panel.h"
#include "ukrt/matmul.h"

namespace ukrt {
namespace {

// Lower bands sum in another order, so only a product of so few rows may have one.
constexpr Index kLowestBand = 3;
// Beyond this many rows, interleaving b once and storing it beats doing so for each band.
constexpr Index kRowsToPackFor = 12;

// round_up without its division, for a power of two.
constexpr Index align_up(Index count, Index power) { return (count + power - 1) & -power; }

// The best for the type whose sizes `accept` takes, or null.
template <class Accept>
UKRT_INLINE const PanelKernel* find_panels(Type type, CpuBits cpu, Accept accept) {
  // A kernel chooses its output's width as it runs.
  if (type == Type::kF16ToF16) type = Type::kF16;
  if (type == Type::kBf16ToBf16) type = Type::kBf16;
  for (const PanelKernel* const* at = kPanelKernels; *at != nullptr; ++at) {
    const PanelKernel& kernel = **at;
    if (kernel.sizes.type == type && (kernel.needs & ~cpu) == 0 && accept(kernel.sizes)) return *at;
  }
  return nullptr;
}

UKRT_INLINE const PanelKernel* find_panels(Type type, CpuBits cpu) {
  return find_panels(type, cpu, [](const Kernel&) { return true; });
}

// Of a packed b that is k x n, from row `first_k` on.
UKRT_INLINE Panels packed_panels(const PanelKernel& kernel, const Byte* b, Index k, Index n,
                                 Index first_k = 0) {
  const Kernel& sizes = kernel.sizes;
  const Index step = sizes.rhs_tile_bytes;
  const Index apart = ((k + sizes.k0 - 1) >> floor_log2(sizes.k0)) * step;
  const Index last_columns = align_up(n & (sizes.n0 - 1), kernel.lanes);
  const Index last_step = last_columns * step >> floor_log2(sizes.n0);
  const Index skipped = first_k >> floor_log2(sizes.k0);
  return {b + skipped * step, apart, step,
          b + (n >> floor_log2(sizes.n0)) * apart + skipped * last_step, last_step};
}

constexpr Panels column_panels(const Byte* b, Index apart) { return {b, apart, 0, nullptr, 0}; }

// Of `n` columns of a b where it lies.
UKRT_INLINE Panels plain_panels(const PanelKernel& kernel, Order order, const ukrt_matrix_t& b,
                                Index n) {
  const auto* const first = static_cast<const Byte*>(b.data);
  const Index element = kernel.sizes.rhs_nibbles / 2;
  if (order == Order::kColumns) return column_panels(first, b.column_stride * element);
  return {first, kernel.sizes.n0 * element, b.row_stride * element,
          first + (n & -Index{kernel.sizes.n0}) * element, b.row_stride * element};
}

// Whether vectors should lie along k. `b_order` is kPacked if b must be copied either way.
UKRT_INLINE bool prefers_dots(const PanelKernel& kernel, Index m, Index n, Index k, Order b_order) {
  const Index lanes = kernel.lanes;
  if (b_order != Order::kColumns && (n > 4 * lanes || k < lanes * kernel.sizes.k0)) return false;
  // In multiply-adds of one lane and step. Adding up lanes takes as long as three vectors' worth.
  // A transpose takes as long as ten rows, and about a hundred nanoseconds to set up.
  const auto steps = static_cast<float>(k >> floor_log2(kernel.sizes.k0));
  const auto vector = static_cast<float>(lanes);
  const auto columns = static_cast<float>(align_up(n, lanes / 4));
  const float row = static_cast<float>(align_up(n, lanes)) * steps;
  const float transpose = b_order == Order::kPacked ? 0 : 10 * row + 1000 * vector;
  const float gain = static_cast<float>(m) * (row - columns * (1.1F * steps + 3 * vector));
  return gain > (b_order == Order::kColumns ? -transpose : transpose);
}

// Whether `a` must be converted to f32 first.
constexpr bool widens_a(const PanelKernel& kernel, Order order) {
  return order != Order::kColumns && kernel.sizes.lhs_nibbles != kernel.sizes.rhs_nibbles;
}

// The order in which to read a plain b: its own where that serves, or else one to copy it to.
UKRT_INLINE Order order_for(const PanelKernel& kernel, const ukrt_matmul_params_t& p,
                            bool& in_place) {
  const bool by_columns = p.b.row_stride == 1 && (p.b.column_stride != 1 || p.n == 1);
  const bool by_rows = !by_columns && p.b.column_stride == 1;
  const Order own = by_rows ? Order::kRows : by_columns ? Order::kColumns : Order::kPacked;
  const bool dots = prefers_dots(kernel, p.m, p.n, p.k, own);
  in_place = dots ? by_columns : by_rows;
  return dots ? Order::kColumns : by_rows ? Order::kRows : Order::kPacked;
}

// `band` is the first. If it has a place for `packed`, a plain b is packed on its first use.
UKRT_INLINE void multiply_bands(const PanelKernel& kernel, Band& band, Index rows, Order order) {
  const auto run = [&](BandFunction function, Index height) __attribute__((always_inline)) {
    function(band);
    rows -= height;
    if (rows == 0) return;
    band.a += height * band.a_row;
    band.out += height * band.out_row;
    band.row_offsets += height;
    band.ahead = 0;  // b is in L2 now
  };
  if (band.packed != nullptr && rows >= kBandRows + kLowestBand) {
    run(kernel.packing, kBandRows);
    order = Order::kPacked;
    band.b = packed_panels(kernel, band.packed, band.k, band.n);
  }
  while (rows > 0) {
    // The last three bands share the shortfall, since low ones wait for L2.
    const Index share = rows <= 2 * kBandRows ? (rows + 1) / 2 : (rows + 2) / 3;
    const Index height = rows <= kBandRows ? rows : least(share, kBandRows);
    run(kernel.bands[static_cast<int>(order)][height - 1], height);
  }
}

}  // namespace
}  // namespace ukrt
