#include "runtime/core/select.h"

namespace ukrt {
namespace {

// A kernel whose vectors lie along K, if k is enough to fill them.
Choice find_one_column(Type type, Index k, CpuBits cpu) {
  return find_kernel(type, 1, cpu,
                     [=](const Kernel& kernel) { return kernel.n0 == 1 && k >= 2 * kernel.k0; });
}

}  // namespace

Choice tallest_like(Choice choice, Index rows, CpuBits cpu) {
  const Kernel& like = *choice.kernel;
  for (Index m0 =
           Index{1} << floor_log2(static_cast<uint32_t>(least(most(rows, 1), kMaxKernelRows)));
       ; m0 /= 2) {
    const Choice found = find_exact(like.type, m0, like.n0, like.k0, cpu);
    if (found.tier == choice.tier) return found;
  }
}

Choice find_piece(Type type, Index m0, Index n0, Index k0, CpuBits cpu) {
  // A block-scaled tile interleaves its columns, so it cannot be cut across.
  const bool whole_width = is_block_scaled(type);
  // Every tile has a one-row kernel, which settles the tier: a better one beats a taller tile.
  const Choice one_row = find_kernel(type, 1, cpu, [=](const Kernel& kernel) {
    return kernel.k0 == k0 && (whole_width ? n0 == kernel.n0 : n0 % kernel.n0 == 0);
  });
  return one_row.kernel != nullptr ? tallest_like(one_row, m0, cpu) : one_row;
}

Choice find_best(Type type, Index m, Index n, Index k, CpuBits cpu) {
  Choice one_row = find_kernel(type, 1, cpu, [](const Kernel&) { return true; });
  const Kernel& widest = *one_row.kernel;
  if (n <= widest.n0 / 2) {  // the same instruction on half the width wastes nothing
    const Choice narrower = find_exact(type, 1, widest.n0 / 2, widest.k0, cpu);
    if (narrower.kernel != nullptr && narrower.tier != &kGenericTier) one_row = narrower;
  }
  if (const Choice deep = n <= 4 ? find_one_column(type, k, cpu) : Choice{}; deep.kernel != nullptr)
    one_row = deep;
  // Tiles of 8 rows fill the registers already, so taller ones are not worth much more padding.
  const bool pads_less_by_8 = m < 256 && m > 8 && (m - 1) % 16 < 8;
  return tallest_like(one_row, pads_less_by_8 ? 8 : 2 * least(m, kMaxKernelRows) - 1, cpu);
}

}  // namespace ukrt
