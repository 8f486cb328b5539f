// Shares a whole matmul, and its workspace, among threads.
#include <cfenv>
#include <cstdlib>
#include <numeric>

#include "runtime/host/bands.h"
#include "runtime/host/cpu.h"
#include "runtime/host/plan.h"
#include "runtime/host/thread_pool.h"

namespace ukrt {
namespace {

// In vector multiply-adds: about ten microseconds, several times the cost of handing work over.
constexpr float kWorkPerThread = 65536;
// Reading a vector of weights, or packing one, takes as long as this many rows' multiply-adds.
constexpr float kReadCost = 4;
constexpr float kPackCost = 16;

// Each part takes some products of the batch, and the same rectangle of each.
struct Job {
  const ukrt_matmul_params_t& p;
  const Plan& plan;
  const ukrt_batch_t& batch;
  Index batch_parts = 1;
  Grid grid = {1, 1};
  Byte* workspace = nullptr;
  const fenv_t* float_modes = nullptr;  // the caller's, which may flush subnormals

  [[nodiscard]] Index parts() const { return batch_parts * grid.down * grid.across; }
  [[nodiscard]] Index bytes_per_part() const {
    return plan.lhs_bytes + plan.rhs_bytes + plan.sums_bytes;
  }
};

void share_out(Job& job) {
  const ukrt_matmul_params_t& p = job.p;
  const Kernel& kernel = *job.plan.choice.kernel;
  const float column_cost =
      p.weights == nullptr && (!job.plan.rhs_in_place || job.plan.packs_on_use) ? kPackCost
                                                                                : kReadCost;
  // Of weights, at 64 bytes each.
  const float vectors = static_cast<float>(p.n) * static_cast<float>(p.k) *
                        static_cast<float>(kernel.rhs_tile_bytes) /
                        static_cast<float>(kernel.n0 * kernel.k0 * kCacheLine);
  const float worthwhile = static_cast<float>(job.batch.count) *
                           (static_cast<float>(p.m) + column_cost) * vectors / kWorkPerThread;
  if (worthwhile < 2 || p.threads == 1) return;
  const Index threads = p.threads > 0 ? p.threads : machine().cores;
  const Index parts =
      worthwhile < static_cast<float>(threads) ? static_cast<Index>(worthwhile) : threads;
  job.batch_parts = job.batch.count / 8 >= parts ? parts : std::gcd(job.batch.count, parts);
  // Panels share rows evenly, so long as each part gets a few.
  const Index height = job.plan.panels != nullptr ? kLowestBand : kernel.m0;
  const Index down = job.plan.panels != nullptr ? most(p.m / height, 1) : ceil_div(p.m, height);
  job.grid = grid_for(down, ceil_div(p.n, kernel.n0), height, kernel.n0, parts / job.batch_parts,
                      kFetchCost, kFetchCost + column_cost);
}

void run_part(void* argument, size_t index) {
  const Job& job = *static_cast<const Job*>(argument);
  const Kernel& kernel = *job.plan.choice.kernel;
  const auto part = static_cast<Index>(index);
  const auto whole_tiles = [](Index size, Index tile, Index share, Index shares) {
    const Range tiles = share_of(ceil_div(size, tile), share, shares);
    return Range{tiles.first * tile, least(tiles.count * tile, size - tiles.first * tile)};
  };
  const Range columns = whole_tiles(job.p.n, kernel.n0, part % job.grid.across, job.grid.across);
  const Range rows = whole_tiles(job.p.m, job.plan.panels != nullptr ? 1 : kernel.m0,
                                 part / job.grid.across % job.grid.down, job.grid.down);
  const Range items =
      share_of(job.batch.count, part / job.grid.across / job.grid.down, job.batch_parts);
  fenv_t own_modes;
  fegetenv(&own_modes);
  fesetenv(job.float_modes);
  for (Index item = items.first; item < items.first + items.count; ++item) {
    run_rectangle(job.p, job.plan, job.batch, item, rows, columns,
                  job.workspace + part * job.bytes_per_part());
  }
  fesetenv(&own_modes);
}

}  // namespace

Status run_plan(const ukrt_matmul_params_t& p, const Plan& plan, const ukrt_batch_t& batch) {
  Job job = {p, plan, batch};
  share_out(job);

  const auto bytes = static_cast<size_t>(job.parts() * job.bytes_per_part());
  void* const allocation =
      p.workspace == nullptr && bytes > 0 ? std::malloc(bytes + kCacheLine) : nullptr;
  if (bytes > 0) {
    if (p.workspace != nullptr && p.workspace_size < bytes + kCacheLine)
      return IREE_UK_STATUS_WORKSPACE_TOO_SMALL;
    auto* const memory = static_cast<Byte*>(p.workspace != nullptr ? p.workspace : allocation);
    if (memory == nullptr) return IREE_UK_STATUS_OUT_OF_MEMORY;
    job.workspace = memory + (-reinterpret_cast<uintptr_t>(memory) % kCacheLine);
  }
  if (job.parts() > 1) {
    fenv_t modes;
    fegetenv(&modes);
    job.float_modes = &modes;
    (p.parallel_for != nullptr ? p.parallel_for : run_on_pool)(
        p.parallel_for_context, run_part, &job, static_cast<size_t>(job.parts()));
  } else {
    for (Index item = 0; item < batch.count; ++item)
      run_rectangle(p, plan, batch, item, {0, p.m}, {0, p.n}, job.workspace);
  }
  if (allocation != nullptr) std::free(allocation);
  return kOk;
}

}  // namespace ukrt

size_t ukrt_matmul_workspace_size(int32_t threads) {
  using namespace ukrt;
  const auto each = static_cast<size_t>(workspace_per_thread());
  const auto count = static_cast<size_t>(threads > 0 ? threads : machine().cores);
  return count < (SIZE_MAX - kCacheLine) / each ? count * each + kCacheLine : SIZE_MAX;
}
