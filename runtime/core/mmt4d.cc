// mmt4d's outer loops: from a checked call to regions that fit the cache.
#include "runtime/core/blocking.h"
#include "runtime/core/copy.h"
#include "runtime/core/gather.h"
#include "runtime/core/ops.h"

namespace ukrt {
namespace {

// The next slab of rhs is prefetched during this many last rows: slowly enough for memory to keep
// up.
constexpr Index kRhsFetchRows = 128;

Choice choose(const Mmt4dCall& call, CpuBits cpu, int& route) {
  route = route_of_strides(call);
  if (route == IREE_UK_ROUTE_DIRECT) {
    const Index m0 = call.out.size[2];
    const Index n0 = call.out.size[3];
    const Choice exact = find_exact(call.type, m0, n0, call.k0, cpu);
    if (exact.kernel != nullptr) return exact;
    const Choice piece = find_piece(call.type, m0, n0, call.k0, cpu);
    route = piece.kernel != nullptr ? IREE_UK_ROUTE_PIECES : IREE_UK_ROUTE_GATHER_TILE;
    if (piece.kernel != nullptr) return piece;
  }
  return gather_kernel(call.type, cpu);
}

// A piece of every tile is itself an mmt4d, with the same strides.
void run_in_pieces(const Mmt4dCall& call, CpuBits cpu) {
  const Region whole = region_of(call);
  const Index n0 = call.out.size[3];
  for (Index row = 0; row < whole.m0;) {
    const Choice choice = find_piece(call.type, whole.m0 - row, n0, call.k0, cpu);
    const Kernel& kernel = *choice.kernel;
    Region piece = whole;
    piece.m0 = kernel.m0;
    piece.lhs += row * whole.lhs_row;
    for (Index across = 0; across < n0 / kernel.n0; ++across) {
      piece.rhs = whole.rhs + across * kernel.rhs_tile_bytes;
      piece.out = whole.out + row * whole.out_row + across * kernel.n0 * (whole.narrow_out ? 2 : 4);
      run_blocked(choice, piece);
    }
    row += kernel.m0;
  }
}

}  // namespace

void run_tile_as_region(const Byte* lhs, const Byte* rhs, Byte* out, Index k, uint32_t flags,
                        const Kernel& kernel) {
  kernel.run(dense_tile(lhs, rhs, out, k, (flags & IREE_UK_FLAG_MMT4D_ACCUMULATE) != 0,
                        kernel.out_bytes, kernel.lhs_row_bytes, kernel.rhs_tile_bytes, kernel.m0,
                        kernel.n0));
}

void run_slab(const Kernel& kernel, const Region& slab, Runs next_rhs) {
  const Index out_bytes = Index{kernel.n0} * (slab.narrow_out ? 2 : 4);
  // Each operand of a tile of rows is a few runs: one, one for each row, or one for each tile.
  const auto runs_of = [&](const Byte* first, Index run_bytes, Index row, Index count,
                           Index stride) -> Runs {
    if (stride == run_bytes) return {first, slab.m0, row, count * stride};
    if (row != run_bytes) return {};
    return stride == slab.m0 * row ? Runs{first, 1, 0, count * stride}
                                   : Runs{first, count, stride, slab.m0 * row};
  };
  // The next rhs comes in equal shares, over the last tiles of rows so that it is still there.
  const Index sharers = least(slab.m, kRhsFetchRows / slab.m0);
  const Index share = ceil_div(next_rhs.runs, sharers);
  Region band = slab;
  band.m = 1;
  for (Index m = 0; m < slab.m; ++m) {
    Runs wanted[3];
    FetchQueue queue = {wanted, wanted, 0};
    const auto want = [&](Runs runs) {
      if (runs.runs > 0) *queue.end++ = runs;
    };
    band.lhs = slab.lhs + m * slab.lhs_tile;
    band.out = slab.out + m * slab.out_down;
    if (m + 1 < slab.m) {
      want(runs_of(band.lhs + slab.lhs_tile, kernel.lhs_row_bytes, slab.lhs_row, slab.k,
                   slab.lhs_step));
      want(runs_of(band.out + slab.out_down, out_bytes, slab.out_row, slab.n, slab.out_across));
    }
    if (const Index first = (m - (slab.m - sharers)) * share; first >= 0 && first < next_rhs.runs) {
      want({next_rhs.first + first * next_rhs.stride, least(share, next_rhs.runs - first),
            next_rhs.stride, next_rhs.bytes});
    }
    band.fetch = &queue;
    kernel.run(band);
  }
}

// A slab of rhs stays in L2 while the whole lhs streams past it.
void run_blocked(Choice choice, const Region& region) {
  const Kernel& kernel = *choice.kernel;
  const Index l2_bytes = choice.tier->l2_bytes;
  const Index slab_steps = l2_bytes / 2 / kernel.rhs_tile_bytes;
  // A block that is one tile wide reuses too little; the tile function is made for that. It also
  // takes two rows of words with fewer loads, which is what counts while the rhs is in L2.
  const Index out_row = kernel.n0 * kernel.out_bytes;
  const bool is_pair = region.m == 1 && region.m0 == 2 && kernel.lhs_row_bytes == 4;
  const bool by_tiles = region.n == 1 || (is_pair && region.k >= kFewSteps &&
                                          int64_t{region.n} * region.k <= 2 * slab_steps);
  if (by_tiles && region.lhs_row == kernel.lhs_row_bytes &&
      region.lhs_step == kernel.m0 * region.lhs_row && region.rhs_step == kernel.rhs_tile_bytes &&
      region.out_row == out_row) {
    for (Index m = 0; m < region.m; ++m) {
      for (Index n = 0; n < region.n; ++n) {
        kernel.run_tile(region.lhs + m * region.lhs_tile, region.rhs + n * region.rhs_tile,
                        region.out + m * region.out_down + n * region.out_across, region.k,
                        region.accumulate ? IREE_UK_FLAG_MMT4D_ACCUMULATE : 0, kernel);
      }
    }
    return;
  }
  const bool one_pass = region.m == 1 && region.m0 <= 4;
  if (one_pass || int64_t{region.n} * region.k <= slab_steps) return kernel.run(region);

  // Partial sums are never parked in an output narrower than they are.
  const bool can_pause = kernel.can_pause && !region.narrow_out;
  const Index stretch_bytes = can_pause ? l2_bytes / kStretchesPerL2 : INTPTR_MAX;
  const auto [width, stretch] = block_for_l2(kernel, region.n, region.k, l2_bytes, stretch_bytes);
  Region slab = region;
  for (Index n = 0; n < region.n; n += width) {
    slab.n = least(width, region.n - n);
    slab.out = region.out + n * region.out_across;
    for (Index k = 0; k < region.k; k += stretch) {
      slab.k = least(stretch, region.k - k);
      slab.lhs = region.lhs + k * region.lhs_step;
      slab.rhs = region.rhs + n * region.rhs_tile + k * region.rhs_step;
      slab.accumulate = region.accumulate || k > 0;
      const bool more_depth = k + stretch < region.k;
      const Index next_n = more_depth ? n : n + width;
      const Index next_k = more_depth ? k + stretch : 0;
      Runs next_rhs = {};
      if (next_n < region.n && region.rhs_step == kernel.rhs_tile_bytes) {
        next_rhs = {region.rhs + next_n * region.rhs_tile + next_k * region.rhs_step,
                    least(width, region.n - next_n), region.rhs_tile,
                    least(stretch, region.k - next_k) * region.rhs_step};
      }
      run_slab(kernel, slab, next_rhs);
    }
  }
}

// Not inlined: its frame would add to the deepest route's.
__attribute__((noinline)) Status check_mmt4d_buffers(const iree_uk_mmt4d_params_t& params,
                                                     Mmt4dCall& call) {
  if (const Status status = check_mmt4d(params, call)) return status;
  if (is_empty(call.out) || params.K == 0) return kOk;
  const TypeTraits& traits = traits_of(call.type);
  const Footprint out = footprint_of(call.out, traits.out_bits);
  return overlap(out, footprint_of(call.lhs, traits.lhs_bits)) ||
                 overlap(out, footprint_of(call.rhs, traits.rhs_bits))
             ? IREE_UK_STATUS_OUTPUT_IS_INPUT
             : kOk;
}

Status mmt4d_of_any_layout(const iree_uk_mmt4d_params_t& params, CpuBits cpu) {
  Mmt4dCall call;
  if (const Status status = check_mmt4d_buffers(params, call)) return status;
  if (is_empty(call.out)) return kOk;
  if (params.K == 0) {
    const int bits = traits_of(call.type).out_bits;
    if (!call.accumulate) fill_view(movers_for(cpu), call.out, 1, bits / 8, 0);
    return kOk;
  }
  int route = 0;
  const Choice choice = choose(call, cpu, route);
  if (route == IREE_UK_ROUTE_DIRECT) {
    run_blocked(choice, region_of(call));
  } else if (route == IREE_UK_ROUTE_PIECES) {
    run_in_pieces(call, cpu);
  } else {
    run_gathered(call, *choice.kernel, rowwise_for(cpu));
  }
  return kOk;
}

Status query_mmt4d(const iree_uk_mmt4d_params_t& params, CpuBits cpu, Choice& choice, int& route) {
  iree_uk_mmt4d_params_t one_tile = params;
  one_tile.lhs_buffer = one_tile.rhs_buffer = one_tile.out_buffer = &one_tile;
  one_tile.M = one_tile.N = one_tile.K = 1;
  Mmt4dCall call;
  if (const Status status = check_mmt4d(one_tile, call)) return status;
  choice = choose(call, cpu, route);
  return kOk;
}

}  // namespace ukrt
