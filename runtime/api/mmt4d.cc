// mmt4d, from its parameters to the driver.
#include "runtime/api/ops.h"
#include "runtime/gemm/drive.h"
#include "runtime/move/copy.h"

namespace ukrt {
namespace {

Choice choose(const Mmt4dCall& call, CpuBits cpu, int& route) {
  route = route_of_strides(call);
  if (route != IREE_UK_ROUTE_DIRECT) return find_first(kTiers, call.type, cpu);
  const Index m0 = call.out.size[2];
  const Index n0 = call.out.size[3];
  Choice choice = find_tile(call.type, n0, call.k0, cpu);
  if (choice.kernel != nullptr && strip_for(*choice.kernel, m0).rows == m0) return choice;
  // In pieces, a better tier beats a wider tile. One of blocks interleaves its columns, and so
  // cannot be cut across.
  choice = find_kernel(kTiers, call.type, cpu, [&](const Kernel& kernel) {
    return kernel.kr == call.k0 && (is_block(kernel.lhs) ? n0 == kernel.nr : n0 % kernel.nr == 0);
  });
  route = choice.kernel != nullptr ? IREE_UK_ROUTE_PIECES : IREE_UK_ROUTE_GATHER_TILE;
  return choice.kernel != nullptr ? choice : find_first(kTiers, call.type, cpu);
}

// A block that is one tile wide reuses too little; the tile function is made for that. It also
// takes two rows of words with fewer loads, which is what counts while the rhs is in L2.
bool try_by_tiles(const Kernel& kernel, const Job& job, const Caches& caches) {
  const Strip& strip = strip_for(kernel, job.m0);
  const bool is_pair = job.m == 2 && kernel.lhs_row_bytes == 4 &&
                       kernel.rhs_tile_bytes >= kCacheLine && job.k >= kFewSteps &&
                       int64_t{job.n} * job.k <= caches.l2 / kernel.rhs_tile_bytes;
  if ((job.n != 1 && !is_pair) || strip.run_tile == nullptr || strip.rows != job.m0 ||
      job.lhs.row != kernel.lhs_row_bytes || job.lhs.step != job.m0 * job.lhs.row ||
      job.rhs.step != kernel.rhs_tile_bytes || job.out.row != kernel.nr * kernel.out_bytes) {
    return false;
  }
  for (Index m = 0; m * job.m0 < job.m; ++m) {
    for (Index n = 0; n < job.n; ++n) {
      strip.run_tile(job.lhs.data + m * job.lhs.tile, job.rhs.data + n * job.rhs.tile,
                     job.out.data + m * job.out.down + n * job.out.across, job.k,
                     job.accumulate ? IREE_UK_FLAG_MMT4D_ACCUMULATE : 0, kernel);
    }
  }
  return true;
}

// Each piece across a wider tile is itself an mmt4d, with the same strides.
__attribute__((noinline)) void run_in_place(const Mmt4dCall& call, const Kernel& kernel,
                                            const Caches& caches) {
  Job job = job_of(call);
  // The bits must not depend on N, nor partial sums rest in an output narrower than they are.
  const Strip& strip = strip_for(kernel, job.m0);
  const bool can_pause = traits_of(call.type).out == kS32 ||
                         (strip.can_pause && job.m0 % strip.rows == 0 && !job.narrow_out);
  const Plan plan =
      plan_for({job.m, job.m0, job.n * kernel.nr, job.k, can_pause, Layout::kPacked, job.rhs.tile},
               kernel, caches);
  InPlace operands;
  for (Index column = 0; column < call.out.size[3]; column += kernel.nr) {
    if (!try_by_tiles(kernel, job, caches)) drive(plan, job, {0, job.m}, {0, job.n}, operands);
    job.rhs.data += kernel.rhs_tile_bytes;
    job.out.data += kernel.nr * kernel.out_bytes;
  }
}

}  // namespace

void run_tile_as_strip(const Byte* lhs, const Byte* rhs, Byte* out, Index k, uint32_t flags,
                       const Kernel& kernel, const Strip& strip) {
  strip.run(dense_tile(lhs, rhs, out, k, flags, kernel.out_bytes, kernel.lhs_row_bytes,
                       kernel.rhs_tile_bytes, strip.rows, kernel.nr));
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

Status mmt4d_of_any_layout(const iree_uk_mmt4d_params_t& params, CpuBits cpu,
                           const Caches* caches) {
  Mmt4dCall call;
  if (const Status status = check_mmt4d_buffers(params, call)) return status;
  if (is_empty(call.out)) return kOk;
  if (params.K == 0) {
    const int bits = traits_of(call.type).out_bits;
    if (!call.accumulate) fill_view(movers_for(cpu), call.out, 1, bits / 8, 0);
    return kOk;
  }
  int route = 0;
  const auto [tier, kernel] = choose(call, cpu, route);
  if (route > IREE_UK_ROUTE_PIECES) {
    run_gathered(call, *kernel, rowwise_for(cpu));
  } else {
    run_in_place(call, *kernel, caches != nullptr ? *caches : usual_caches(tier->l2_bytes));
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
