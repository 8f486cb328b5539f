// The core as its doorways see it. Parameters are not null, and their cpu_data is not read.
#pragma once

#include "runtime/core/mmt4d_call.h"
#include "runtime/core/select.h"

namespace ukrt {

Status mmt4d_of_any_layout(const iree_uk_mmt4d_params_t& params, CpuBits cpu);
Status pack(const iree_uk_pack_params_t& params, CpuBits cpu);
// What pack does for the types that make block-scaled operands.
Status pack_blocks(const iree_uk_pack_params_t& params, CpuBits cpu);
Status unpack(const iree_uk_unpack_params_t& params, CpuBits cpu);
Status fill(const iree_uk_fill_params_t& params, CpuBits cpu);
Status query_mmt4d(const iree_uk_mmt4d_params_t& params, CpuBits cpu, Choice& choice, int& route);

// Runs a region whose rhs fits L2, and prefetches its other operands and then `next_rhs`.
void run_slab(const Kernel& kernel, const Region& slab, Runs next_rhs);

// Runs a region in pieces that stay in the cache.
void run_blocked(Choice choice, const Region& region);

namespace {

UKRT_INLINE void run_kernel(const Kernel& kernel, const Region& region) {
  // The dense function does not prefetch.
  const Index dense_tiles = region.fetch == nullptr ? kernel.dense_tiles : least(kernel.dense_tiles, 1);
  const bool dense = region.n <= dense_tiles && region.lhs_row == kernel.lhs_row_bytes;
  (dense ? kernel.run_dense : kernel.run)(region);
}

// Compilers call mmt4d once for each tile, on dense operands. A call so small cannot overflow or
// need blocking, and a kernel's having its tile shows that the type and tile are sound, so this
// skips most of the checks. It returns false, with nothing done, for any other call.
UKRT_INLINE bool try_small_dense_mmt4d(const iree_uk_mmt4d_params_t& p, CpuBits cpu) {
  constexpr auto unsigned_of = [](Index value) { return static_cast<uintptr_t>(value); };
  constexpr int kIndexBits = 8 * sizeof(Index);
  const uintptr_t too_large = ((unsigned_of(p.M) - 1) | (unsigned_of(p.N) - 1)) >> 3 |
                              (unsigned_of(p.K) - 1) >> (kIndexBits / 2 - 2) |
                              unsigned_of(p.lhs_offset | p.rhs_offset | p.out_offset |
                                          p.lhs_stride0 | p.rhs_stride0 | p.out_stride0) >>
                                  (kIndexBits - 8) |
                              (unsigned_of(p.M0) - 1) / kMaxKernelRows;
  const Index inner_strides = p.lhs_stride1 | p.lhs_stride2 | p.lhs_stride3 | p.rhs_stride1 |
                              p.rhs_stride2 | p.rhs_stride3 | p.out_stride1 | p.out_stride2 |
                              p.out_stride3;
  constexpr uint32_t kPlainFlags = kMmt4dFlags & ~IREE_UK_FLAG_LITERAL_STRIDES;
  if ((too_large | unsigned_of(inner_strides) | (p.flags & ~kPlainFlags)) != 0) return false;
  if (p.lhs_buffer == nullptr || p.rhs_buffer == nullptr || p.out_buffer == nullptr) return false;
  const Type type = type_of(p.flags);
  const Kernel* const kernel = find_exact(type, p.M0, p.N0, p.K0, cpu).kernel;
  if (kernel == nullptr) return false;

  const TypeTraits& traits = traits_of(type);
  if (traits.rhs_bits == 4 && ((p.rhs_offset | p.rhs_stride0) & 1) != 0) return false;
  if (p.M > 1 && (p.out_stride0 < p.N * p.M0 * p.N0 || p.K > 256)) return false;
  const Index lhs_row = kernel->lhs_row_bytes;
  const Index out_row = bytes_of(p.N0, traits.out_bits);
  const Region region = {.lhs = address_of(p.lhs_buffer, p.lhs_offset, traits.lhs_bits),
                         .lhs_tile = bytes_of(p.lhs_stride0, traits.lhs_bits),
                         .lhs_step = lhs_row * p.M0,
                         .lhs_row = lhs_row,
                         .rhs = address_of(p.rhs_buffer, p.rhs_offset, traits.rhs_bits),
                         .rhs_tile = bytes_of(p.rhs_stride0, traits.rhs_bits),
                         .rhs_step = kernel->rhs_tile_bytes,
                         .out = address_of(p.out_buffer, p.out_offset, traits.out_bits),
                         .out_down = bytes_of(p.out_stride0, traits.out_bits),
                         .out_across = out_row * p.M0,
                         .out_row = out_row,
                         .m = p.M,
                         .n = p.N,
                         .k = p.K,
                         .fetch = nullptr,
                         .m0 = p.M0,
                         .accumulate = (p.flags & IREE_UK_FLAG_MMT4D_ACCUMULATE) != 0,
                         .narrow_out = traits.out_bits == 16};
  run_kernel(*kernel, region);
  return true;
}

UKRT_INLINE Status mmt4d(const iree_uk_mmt4d_params_t& params, CpuBits cpu) {
  return try_small_dense_mmt4d(params, cpu) ? kOk : mmt4d_of_any_layout(params, cpu);
}

}  // namespace
}  // namespace ukrt
