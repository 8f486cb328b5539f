// Shares a whole matmul, and its workspace, among threads.
#include <atomic>
#include <cfenv>
#include <cstdlib>

#include "runtime/host/bands.h"
#include "runtime/host/cpu.h"
#include "runtime/host/plan.h"
#include "runtime/host/thread_pool.h"

namespace ukrt {
namespace {

// In vector multiply-adds: about ten microseconds, several times the cost of handing work over.
constexpr float kWorkPerPart = 65536;
// Waking a thread takes about as long as this many parts.
constexpr float kPartsPerWake = 8;
// Reading a vector of weights, or packing one, takes as long as this many rows' multiply-adds.
constexpr float kReadCost = 4;
constexpr float kPackCost = 16;
// With more parts than threads, fast threads take over from slow ones. But each part fetches its
// own inputs, so they are added only while that costs little.
constexpr Index kMostPartsPerThread = 8;
constexpr float kMostExtraCost = 1.03F;

// Each part takes some products of the batch, and the same rectangle of each.
struct Shares {
  const ukrt_matmul_params_t& p;
  const Plan& plan;
  const ukrt_batch_t& batch;
  Index batch_parts = 1;
  Grid grid = {1, 1, 0};
  Byte* workspace = nullptr;
  fenv_t float_modes = {};  // the caller's, which may flush subnormals
  std::atomic<Index> next_part = 0;

  [[nodiscard]] Index parts() const { return batch_parts * grid.down * grid.across; }
  [[nodiscard]] Index bytes_per_thread() const {
    return plan.lhs_bytes + plan.rhs_bytes + plan.sums_bytes;
  }
  [[nodiscard]] float column_cost() const {
    return p.weights == nullptr && (!plan.rhs_in_place || plan.packs_on_use) ? kPackCost
                                                                             : kReadCost;
  }
};

// In units of kWorkPerPart.
float work_of(const Shares& shares) {
  const ukrt_matmul_params_t& p = shares.p;
  const Kernel& kernel = *shares.plan.choice.kernel;
  // Of weights, at 64 bytes each.
  const float vectors = static_cast<float>(p.n) * static_cast<float>(p.k) *
                        static_cast<float>(kernel.rhs_tile_bytes) /
                        static_cast<float>(kernel.n0 * kernel.k0 * kCacheLine);
  return static_cast<float>(shares.batch.count) * (static_cast<float>(p.m) + shares.column_cost()) *
         vectors / kWorkPerPart;
}

void cut_into_parts(Shares& shares, Index threads, Index most_parts) {
  const ukrt_matmul_params_t& p = shares.p;
  const Kernel& kernel = *shares.plan.choice.kernel;
  // Panels share rows evenly, so long as each part gets a few.
  const Index height = shares.plan.panels != nullptr ? kLowestBand : kernel.m0;
  const Index down = shares.plan.panels != nullptr ? most(p.m / height, 1) : ceil_div(p.m, height);
  float best_time = __builtin_inff();
  for (Index parts = threads; parts <= least(most_parts, kMostPartsPerThread * threads);
       parts += threads) {
    const Index batch_parts = least(shares.batch.count, parts);
    const Grid grid = grid_for(down, ceil_div(p.n, kernel.n0), height, kernel.n0,
                               parts / batch_parts, kFetchCost, kFetchCost + shares.column_cost());
    const float time = grid.cost * static_cast<float>(ceil_div(shares.batch.count, batch_parts)) *
                       static_cast<float>(ceil_div(batch_parts * grid.down * grid.across, threads));
    if (time > best_time * kMostExtraCost) continue;
    if (time < best_time) best_time = time;
    shares.batch_parts = batch_parts;
    shares.grid = grid;
  }
}

void run_part(const Shares& shares, Index part, Byte* workspace) {
  const Kernel& kernel = *shares.plan.choice.kernel;
  const Grid grid = shares.grid;
  const auto whole_tiles = [](Index size, Index tile, Index share, Index count) {
    const Range tiles = share_of(ceil_div(size, tile), share, count);
    return Range{tiles.first * tile, least(tiles.count * tile, size - tiles.first * tile)};
  };
  const Range columns = whole_tiles(shares.p.n, kernel.n0, part % grid.across, grid.across);
  const Range rows = whole_tiles(shares.p.m, shares.plan.panels != nullptr ? 1 : kernel.m0,
                                 part / grid.across % grid.down, grid.down);
  const Range items =
      share_of(shares.batch.count, part / grid.across / grid.down, shares.batch_parts);
  for (Index item = items.first; item < items.first + items.count; ++item)
    run_rectangle(shares.p, shares.plan, shares.batch, item, rows, columns, workspace);
}

void run_parts_as_they_come(void* argument, size_t thread) {
  Shares& shares = *static_cast<Shares*>(argument);
  fenv_t own_modes;
  fegetenv(&own_modes);
  fesetenv(&shares.float_modes);
  for (Index part = 0; (part = shares.next_part++) < shares.parts();) {
    run_part(shares, part,
             shares.workspace + static_cast<Index>(thread) * shares.bytes_per_thread());
  }
  fesetenv(&own_modes);
}

}  // namespace

Status run_plan(const ukrt_matmul_params_t& p, const Plan& plan, const ukrt_batch_t& batch) {
  Shares shares = {p, plan, batch};
  const float work = work_of(shares);
  Affinity cores;
  Index threads = 1;
  if (work >= 2 && p.threads != 1) {
    const Index most_parts = work < INT16_MAX ? static_cast<Index>(work) : INT16_MAX;
    // A caller's own pool need not be on the caller's cores, and it gets the parts that it asks
    // for.
    const bool own_pool = p.parallel_for != nullptr;
    if (!own_pool) cores = own_affinity();
    threads =
        least(usable_threads(p.threads, own_pool ? machine().cores : cores.cores), most_parts);
    cut_into_parts(shares, own_pool ? least(most(p.threads, threads), most_parts) : threads,
                   most_parts);
    threads = least(threads, shares.parts());
  }

  // Fewer threads work if there is no room for all.
  void* allocation = nullptr;
  if (const auto each = static_cast<size_t>(shares.bytes_per_thread()); each > 0) {
    const auto bytes = [&] { return static_cast<size_t>(threads) * each + kCacheLine; };
    if (p.workspace != nullptr) {
      while (threads > 0 && bytes() > p.workspace_size) --threads;
      if (threads == 0) return IREE_UK_STATUS_WORKSPACE_TOO_SMALL;
    } else {
      while (threads > 0 && (allocation = std::malloc(bytes())) == nullptr) threads /= 2;
      if (threads == 0) return IREE_UK_STATUS_OUT_OF_MEMORY;
    }
    auto* const memory = static_cast<Byte*>(p.workspace != nullptr ? p.workspace : allocation);
    shares.workspace = memory + (-reinterpret_cast<uintptr_t>(memory) % kCacheLine);
  }

  if (threads == 1) {
    for (Index item = 0; item < batch.count; ++item)
      run_rectangle(p, plan, batch, item, {0, p.m}, {0, p.n}, shares.workspace);
  } else {
    fegetenv(&shares.float_modes);
    if (p.parallel_for != nullptr) {
      p.parallel_for(p.parallel_for_context, run_parts_as_they_come, &shares,
                     static_cast<size_t>(threads));
    } else {
      run_on_pool(cores, run_parts_as_they_come, &shares, threads, work < kPartsPerWake);
    }
  }
  std::free(allocation);
  return kOk;
}

}  // namespace ukrt

size_t ukrt_matmul_workspace_size(int32_t threads) {
  using namespace ukrt;
  const Index count = usable_threads(most(threads, 0), machine().cores);
  return static_cast<size_t>(count) * static_cast<size_t>(workspace_per_thread()) + kCacheLine;
}
