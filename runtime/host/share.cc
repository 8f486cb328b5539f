// Shares a whole matmul, and its workspace, among threads.
#include <atomic>
#include <cfenv>
#include <cstdlib>

#include "runtime/gemm/operands.h"
#include "runtime/host/cpu.h"
#include "runtime/host/thread_pool.h"

namespace ukrt {
namespace {

// Each part takes some products of the batch, and the same rectangle of each.
struct Shares {
  const Product& product;
  const Plan& plan = product.plan;
  const Kernel& kernel = *plan.kernel;
  // Rectangles are made of cells. A kernel of any size takes any rows, so long as there are a few.
  // Columns come at least a cache line of output at a time.
  Index cell_rows = kernel.lanes != 0 ? kLowestEvenStrip : kernel.mr;
  Index cell_tiles = most(kCacheLine / 4 >> kernel.nr_shift, 1);
  Index tiles = (product.p.n + kernel.nr - 1) >> kernel.nr_shift;
  float column_cost = plan.copies_rhs || plan.packs_on_use ? kPackCost : kReadCost;
  Index bytes_per_thread = workspace_of(plan);
  Index batch_parts = 1;
  Grid grid = {1, 1, 0};
  Byte* workspace = nullptr;
  fenv_t float_modes = {};  // the caller's, which may flush subnormals
  std::atomic<Index> next_part = 0;

  [[nodiscard]] Index parts() const { return batch_parts * grid.down * grid.across; }
};

// In units of kWorkPerPart. A vector is 64 bytes of rhs.
float work_of(const Shares& shares) {
  const ukrt_matmul_params_t& p = shares.product.p;
  const float vectors = static_cast<float>(p.n) * static_cast<float>(p.k) *
                        static_cast<float>(shares.kernel.rhs_tile_bytes) /
                        static_cast<float>(shares.kernel.nr * shares.kernel.kr * kCacheLine);
  return static_cast<float>(shares.product.items()) *
         (static_cast<float>(p.m) + shares.column_cost) * vectors / kWorkPerPart;
}

void cut_into_parts(Shares& shares, Index threads, Index most_parts) {
  const Index count = shares.product.items();
  const Index down = most(shares.product.p.m / shares.cell_rows, 1);
  float best_time = __builtin_inff();
  for (Index parts = threads; parts <= least(most_parts, kMostPartsPerThread * threads);
       parts += threads) {
    const Index batch_parts = least(count, parts);
    const Grid grid = grid_for(down, ceil_div(shares.tiles, shares.cell_tiles), shares.cell_rows,
                               shares.cell_tiles * shares.kernel.nr, parts / batch_parts,
                               kFetchCost, kFetchCost + shares.column_cost);
    const float time = grid.cost * static_cast<float>(ceil_div(count, batch_parts)) *
                       static_cast<float>(ceil_div(batch_parts * grid.down * grid.across, threads));
    if (time > best_time * kMostExtraCost) continue;
    if (time < best_time) best_time = time;
    shares.batch_parts = batch_parts;
    shares.grid = grid;
  }
}

void run_part(const Shares& shares, Index part, Operands& operands) {
  const Grid grid = shares.grid;
  const auto cells = [](Index size, Index cell, Index share, Index count) {
    const Range some = share_of(ceil_div(size, cell), share, count);
    return Range{some.first * cell, least(some.count * cell, size - some.first * cell)};
  };
  operands.run(share_of(shares.product.items(), part / grid.across / grid.down, shares.batch_parts),
               cells(shares.product.p.m, shares.kernel.lanes != 0 ? 1 : shares.cell_rows,
                     part / grid.across % grid.down, grid.down),
               cells(shares.tiles, shares.cell_tiles, part % grid.across, grid.across));
}

void run_parts_as_they_come(void* argument, size_t thread) {
  Shares& shares = *static_cast<Shares*>(argument);
  fenv_t own_modes;
  fegetenv(&own_modes);
  fesetenv(&shares.float_modes);
  Operands operands(shares.product,
                    shares.workspace + static_cast<Index>(thread) * shares.bytes_per_thread);
  for (Index part = 0; (part = shares.next_part++) < shares.parts();)
    run_part(shares, part, operands);
  fesetenv(&own_modes);
}

}  // namespace

Status run_product(const Product& product) {
  const ukrt_matmul_params_t& p = product.p;
  Shares shares = {product};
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
  if (const auto each = static_cast<size_t>(shares.bytes_per_thread); each > 0) {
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
    Operands(product, shares.workspace).run({0, product.items()}, {0, p.m}, {0, shares.tiles});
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
  return static_cast<size_t>(count) * static_cast<size_t>(most_workspace(machine().caches)) +
         kCacheLine;
}
