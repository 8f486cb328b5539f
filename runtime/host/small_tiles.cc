// The shortcut for small products (small_matmul.h), where the CPU has no panel kernel.
#include <cstring>

#include "runtime/host/plan.h"
#include "runtime/host/weights.h"

namespace ukrt {
namespace {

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

}  // namespace

bool try_small_tiles(const ukrt_matmul_params_t& p, Type type, CpuBits cpu) {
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

}  // namespace ukrt
