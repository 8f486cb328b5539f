// The core as its entry points see it. Parameters are not null, and their cpu_data is not read.
#pragma once

#include "runtime/check/mmt4d_call.h"
#include "runtime/check/overlap.h"
#include "runtime/gemm/tuning.h"
#include "runtime/kernel/select.h"

namespace ukrt {

// check_mmt4d, and that the output is apart from the inputs.
Status check_mmt4d_buffers(const iree_uk_mmt4d_params_t& params, Mmt4dCall& call);
// With no `caches`, it takes those that are usual for the tier.
Status mmt4d_of_any_layout(const iree_uk_mmt4d_params_t& params, CpuBits cpu, const Caches* caches);
Status pack(const iree_uk_pack_params_t& params, CpuBits cpu);
// What pack does for the types that make block-scaled operands.
Status pack_blocks(const iree_uk_pack_params_t& params, CpuBits cpu);
Status unpack(const iree_uk_unpack_params_t& params, CpuBits cpu);
Status fill(const iree_uk_fill_params_t& params, CpuBits cpu);
Status query_mmt4d(const iree_uk_mmt4d_params_t& params, CpuBits cpu, Choice& choice, int& route);

// Null where they are not known.
const Caches* known_caches();

// For tiles and strides that no kernel takes as they are.
void run_gathered(const Mmt4dCall& call, const Kernel& kernel, const Rowwise& rowwise);

// What a strip with no TileFunction does instead.
void run_tile_as_strip(const Byte* lhs, const Byte* rhs, Byte* out, Index k, uint32_t flags,
                       const Kernel& kernel, const Strip& strip);

namespace {

UKRT_INLINE CpuBits cpu_of(const uint64_t* cpu_data) {
  return *(cpu_data != nullptr ? cpu_data : iree_uk_default_cpu_data());
}

// Compilers call mmt4d once for each tile, on dense operands. A call so small cannot overflow or
// need blocking, and a kernel's having its tile shows that the type and tile are sound, so this
// skips most of the checks. It returns false, with nothing done, for any other call.
UKRT_INLINE bool try_small_dense_mmt4d(const iree_uk_mmt4d_params_t& p, CpuBits cpu) {
  constexpr uint32_t kPlainFlags = kMmt4dFlags & ~IREE_UK_FLAG_LITERAL_STRIDES;
  constexpr auto less_one = [](Index value) {
    return static_cast<Index>(static_cast<uintptr_t>(value) - 1);
  };
  const Index inner_strides = p.lhs_stride1 | p.lhs_stride2 | p.lhs_stride3 | p.rhs_stride1 |
                              p.rhs_stride2 | p.rhs_stride3 | p.out_stride1 | p.out_stride2 |
                              p.out_stride3;
  const Index rhs_places = p.rhs_offset | p.rhs_stride0;
  if ((bits_beyond(less_one(p.M) | less_one(p.N), floor_log2(kFewTiles)) |
       bits_beyond(less_one(p.K), kIndexBits / 2 - 2) |
       bits_beyond(less_one(p.M0), floor_log2(kMostRows)) |
       bits_beyond(p.lhs_offset | p.lhs_stride0 | rhs_places | p.out_offset | p.out_stride0,
                   kIndexBits - 8) |
       bits_beyond(inner_strides, 0) | (p.flags & ~kPlainFlags)) != 0) {
    return false;
  }
  if (p.lhs_buffer == nullptr || p.rhs_buffer == nullptr || p.out_buffer == nullptr) return false;
  const Kernel* const kernel = find_tile(type_of(p.flags), p.N0, p.K0, cpu).kernel;
  if (kernel == nullptr || (rhs_places & kernel->rhs_nibbles & 1) != 0) return false;
  const Strip& strip = kernel->strips[kernel->tallest[p.M0 - 1]];
  if (strip.rows != p.M0) return false;
  const auto run_tile = [&](const Byte* lhs, const Byte* rhs, Byte* out) UKRT_ALWAYS {
    if (strip.run_tile != nullptr) return strip.run_tile(lhs, rhs, out, p.K, p.flags, *kernel);
    run_tile_as_strip(lhs, rhs, out, p.K, p.flags, *kernel, strip);
  };

  const Byte* const lhs = address_of(p.lhs_buffer, p.lhs_offset * kernel->lhs_bytes, 8);
  const Byte* const rhs = address_of(p.rhs_buffer, p.rhs_offset * kernel->rhs_nibbles, 4);
  Byte* const out = address_of(p.out_buffer, p.out_offset * kernel->out_bytes, 8);
  const Index out_tile = Index{p.M0} * p.N0 * kernel->out_bytes;
  // Given the distance from each operand's first row of tiles to its last.
  const auto may_overlap = [&](Index lhs_reach, Index rhs_reach, Index out_reach) UKRT_ALWAYS {
    return runs_meet(out, out_reach + out_tile, lhs,
                     lhs_reach + p.K * p.M0 * kernel->lhs_row_bytes) ||
           runs_meet(out, out_reach + out_tile, rhs, rhs_reach + p.K * kernel->rhs_tile_bytes);
  };
  if ((p.M | p.N) == 1) {
    if (may_overlap(0, 0, 0)) return false;
    run_tile(lhs, rhs, out);
    return true;
  }
  const Index lhs_down = p.lhs_stride0 * kernel->lhs_bytes;
  const Index rhs_across = p.rhs_stride0 * kernel->rhs_nibbles / 2;
  const Index out_down = p.out_stride0 * kernel->out_bytes;
  if (p.K > kFewSteps || (p.M > 1 && (out_down < p.N * out_tile || lhs_down == 0)) ||
      (p.N > 1 && rhs_across == 0) ||
      may_overlap((p.M - 1) * lhs_down, (p.N - 1) * rhs_across,
                  (p.M - 1) * out_down + (p.N - 1) * out_tile)) {
    return false;
  }
  for (Index m = 0; m < p.M; ++m) {
    for (Index n = 0; n < p.N; ++n)
      run_tile(lhs + m * lhs_down, rhs + n * rhs_across, out + m * out_down + n * out_tile);
  }
  return true;
}

}  // namespace
}  // namespace ukrt
