// The whole matmul's doorway: checks, the choice of kernel, and the split among threads.
#include <cmath>
#include <cstdlib>
#include <numeric>

#include "runtime/bindings/default_cpu.h"
#include "runtime/core/mmt4d_call.h"
#include "runtime/host/cpu.h"
#include "runtime/host/plan.h"
#include "runtime/host/thread_pool.h"
#include "runtime/host/weights.h"

namespace ukrt {
namespace {

// In vector multiply-adds: about ten microseconds, several times the cost of handing work over.
constexpr float kWorkPerThread = 65536;
// Reading a vector of weights, or packing one, takes as long as this many rows' multiply-adds.
constexpr float kReadCost = 4;
constexpr float kPackCost = 16;
// Taller tiles do no better on a row-major lhs, and leave longer remainders.
constexpr Index kTileRows = 8;

Status find_bounds(const ukrt_matmul_params_t& p, bool is_integer, Bounds& bounds) {
  const bool clamps = (p.flags & UKRT_MATMUL_FLAG_CLAMP) != 0;
  double low = clamps ? p.clamp_low : -HUGE_VAL;
  double high = clamps ? p.clamp_high : HUGE_VAL;
  if (!(low <= high)) return IREE_UK_STATUS_BAD_CLAMP;
  if (!is_integer) {
    bounds = {bits_as<uint32_t>(static_cast<float>(low)),
              bits_as<uint32_t>(static_cast<float>(high))};
    return kOk;
  }
  if (low > INT32_MAX || high < INT32_MIN) return IREE_UK_STATUS_BAD_CLAMP;
  low = low < INT32_MIN ? INT32_MIN : low;
  high = high > INT32_MAX ? INT32_MAX : high;
  auto first = static_cast<int32_t>(low);
  auto last = static_cast<int32_t>(high);
  first += first < low ? 1 : 0;
  last -= last > high ? 1 : 0;
  bounds = {static_cast<uint32_t>(first), static_cast<uint32_t>(last)};
  return first <= last ? kOk : IREE_UK_STATUS_BAD_CLAMP;
}

// Fills in the plan's `a_bits` and `bounds`.
UKRT_INLINE Status check(const ukrt_matmul_params_t& p, const ukrt_batch_t& batch, Plan& plan) {
  const Type type = type_of(p.flags);
  const uint32_t own_flags =
      UKRT_MATMUL_FLAG_CLAMP | (is_block_scaled(type) ? UKRT_MATMUL_FLAG_A_IS_BF16 : 0);
  if (const Status status = check_mmt4d_flags(p.flags & ~own_flags)) return status;
  if ((batch.count | p.threads) < 0) return IREE_UK_STATUS_NEGATIVE_SIZE;
  if (const Status status = check_mmt4d_sizes(p.m, p.n, p.k)) return status;
  const TypeTraits& traits = traits_of(type);
  if (const Status status = find_bounds(p, traits.out == Element::kS32, plan.bounds)) return status;
  plan.a_bits = traits.lhs_bits;
  if (is_block_scaled(type)) plan.a_bits = (p.flags & UKRT_MATMUL_FLAG_A_IS_BF16) != 0 ? 16 : 32;
  const ukrt_weights_t* const weights = p.weights;
  if (weights != nullptr &&
      (weights->element != traits.rhs || weights->k != p.k || weights->n != p.n)) {
    return IREE_UK_STATUS_WEIGHTS_MISMATCH;
  }

  View<3> out = {p.out.data,
                 0,
                 {batch.count, p.m, p.n},
                 {batch.out_stride, p.out.row_stride, p.out.column_stride}};
  View<3> a = {
      p.a.data, 0, {batch.count, p.m, p.k}, {batch.a_stride, p.a.row_stride, p.a.column_stride}};
  if (is_empty(out)) return kOk;
  if (const Status status = check_output(out, traits.out_bits, IREE_UK_FLAG_LITERAL_STRIDES))
    return status;
  if (p.k == 0) return kOk;
  if (const Status status = check_input(a, plan.a_bits, IREE_UK_FLAG_LITERAL_STRIDES))
    return status;
  return weights != nullptr ? kOk : check_rhs(type, p.b, p.k, p.n, batch.count, batch.b_stride);
}

Choice choose_kernel(const ukrt_matmul_params_t& p, CpuBits cpu) {
  const Type type = type_of(p.flags);
  const Index rows = least(p.m, kTileRows);
  if (p.weights == nullptr) {
    // For a few rows, some tiers have a tile that reads b where it lies.
    Choice in_place = {};
    if (p.m <= kFewRows && p.b.row_stride == 1) {
      in_place = find_one_column(type, p.k, cpu);
    } else if (p.m <= kFewRows && p.b.column_stride == 1) {
      in_place = find_kernel(type, 1, cpu, [&](const Kernel& kernel) { return kernel.k0 == 1 && kernel.n0 >= 32 && p.n >= 2 * kernel.n0; });
    }
    return in_place.kernel != nullptr ? tallest_like(in_place, rows, cpu) : find_best(type, rows, p.n, p.k, cpu);
  }
  const Choice one_row = find_exact(type, 1, p.weights->n0, p.weights->k0, cpu);
  return one_row.kernel != nullptr ? tallest_like(one_row, 2 * rows - 1, cpu) : one_row;
}

// Each part takes some products of the batch, and the same rectangle of each.
struct Job {
  const ukrt_matmul_params_t& p;
  const Plan& plan;
  const ukrt_batch_t& batch;
  Index batch_parts = 1;
  Grid grid = {1, 1};
  Byte* workspace = nullptr;

  [[nodiscard]] Index parts() const { return batch_parts * grid.down * grid.across; }
  [[nodiscard]] Index bytes_per_part() const {
    return plan.lhs_bytes + plan.rhs_bytes + plan.sums_bytes;
  }
};

void share_out(Job& job) {
  const ukrt_matmul_params_t& p = job.p;
  const Kernel& kernel = *job.plan.choice.kernel;
  const float column_cost = p.weights != nullptr || job.plan.rhs_in_place ? kReadCost : kPackCost;
  // A vector of weights is 64 bytes at most, whatever the type.
  const float vectors = static_cast<float>(p.n) * static_cast<float>(p.k) * kernel.rhs_tile_bytes /
                        static_cast<float>(kernel.n0 * kernel.k0 * kCacheLine);
  const float worthwhile = static_cast<float>(job.batch.count) *
                           (static_cast<float>(p.m) + column_cost) * vectors / kWorkPerThread;
  if (worthwhile < 2 || p.threads == 1) return;
  const Index threads = p.threads > 0 ? p.threads : machine().cores;
  const Index parts =
      worthwhile < static_cast<float>(threads) ? static_cast<Index>(worthwhile) : threads;
  job.batch_parts = job.batch.count / 8 >= parts ? parts : std::gcd(job.batch.count, parts);
  job.grid = grid_for(ceil_div(p.m, kernel.m0), ceil_div(p.n, kernel.n0), kernel.m0, kernel.n0,
                      parts / job.batch_parts, kFetchCost, kFetchCost + column_cost);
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
  const Range rows =
      whole_tiles(job.p.m, kernel.m0, part / job.grid.across % job.grid.down, job.grid.down);
  const Range items =
      share_of(job.batch.count, part / job.grid.across / job.grid.down, job.batch_parts);
  for (Index item = items.first; item < items.first + items.count; ++item) {
    run_rectangle(job.p, job.plan, job.batch, item, rows, columns,
                  job.workspace + part * job.bytes_per_part());
  }
}

Status run(const ukrt_matmul_params_t& p, const ukrt_batch_t& batch, Plan& plan) {
  plan.cpu = cpu_of(p.cpu_data);
  plan.choice = choose_kernel(p, plan.cpu);
  if (plan.choice.kernel == nullptr) return IREE_UK_STATUS_WEIGHTS_MISMATCH;
  plan_blocks(p, plan);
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
    (p.parallel_for != nullptr ? p.parallel_for : run_on_pool)(
        p.parallel_for_context, run_part, &job, static_cast<size_t>(job.parts()));
  } else {
    for (Index item = 0; item < batch.count; ++item)
      run_rectangle(p, plan, batch, item, {0, p.m}, {0, p.n}, job.workspace);
  }
  if (allocation != nullptr) std::free(allocation);
  return kOk;
}

// Products that share their b, and whose rows follow on evenly, are one taller product.
bool stack_rows(ukrt_matmul_params_t& p, const ukrt_batch_t& batch) {
  if ((p.weights == nullptr && batch.b_stride != 0) || batch.count > INT32_MAX / p.m) return false;
  if (p.m == 1) {
    p.a.row_stride = batch.a_stride;
    p.out.row_stride = batch.out_stride;
  }
  const auto follows_on = [&](Index row_stride, Index stride) {
    return stride % p.m == 0 && stride / p.m == row_stride;
  };
  if (!follows_on(p.a.row_stride, batch.a_stride) ||
      !follows_on(p.out.row_stride, batch.out_stride))
    return false;
  p.m *= batch.count;
  return true;
}

// Too small for a second thread, and with a b that L2 holds with ease.
constexpr Index kSmallProduct = 1 << 21;

// A small product of row-major matrices needs no plan, and cannot overflow. Returns
// false, with nothing done, for any other call, valid or not.
UKRT_INLINE bool try_in_place(const ukrt_matmul_params_t& p) {
  const ukrt_weights_t* const weights = p.weights;
  const Index b_row = weights != nullptr ? 0 : p.b.row_stride;
  if ((bits_beyond(p.m | p.n | p.k, 10) |
       bits_beyond(p.a.row_stride | b_row | p.out.row_stride, 20) |
       (p.flags & ~(IREE_UK_FLAG_MMT4D_TYPE_MASK | IREE_UK_FLAG_MMT4D_ACCUMULATE))) != 0 ||
      p.m * p.n * p.k == 0 || (p.m + 32) * p.n * p.k > kSmallProduct || p.a.column_stride != 1 || p.out.column_stride != 1 ||
      p.out.row_stride < p.n || p.bias != nullptr || p.threads < 0 || p.a.data == nullptr ||
      p.out.data == nullptr) {
    return false;
  }
  const Type type = type_of(p.flags);
  if (weights != nullptr ? weights->element != traits_of(type).rhs || weights->k != p.k ||
                               weights->n != p.n || is_block_scaled(type)
                         : type != Type::kF32 || p.b.column_stride != 1 || p.b.data == nullptr) {
    return false;
  }
  const CpuBits cpu = cpu_of(p.cpu_data);
  const Choice choice = find_kernel(type, least(p.m, kTileRows), cpu, [&](const Kernel& kernel) {
    return weights != nullptr ? kernel.n0 == weights->n0 && kernel.k0 == weights->k0
                              : kernel.n0 <= p.n && kernel.k0 == 1;
  });
  if (choice.kernel == nullptr) return false;
  const Kernel& kernel = *choice.kernel;
  const bool accumulate = (p.flags & IREE_UK_FLAG_MMT4D_ACCUMULATE) != 0;
  const Index spare = p.n & (kernel.n0 - 1);
  if ((p.k & (kernel.k0 - 1)) != 0 || (spare != 0 && (accumulate || weights != nullptr)))
    return false;
  const Index lhs_row = p.a.row_stride * kernel.lhs_nibbles / 2;
  const Index out_row = p.out.row_stride * kernel.out_bytes;
  Region region = {
      .lhs = static_cast<const Byte*>(p.a.data),
      .lhs_tile = kernel.m0 * lhs_row,
      .lhs_step = kernel.lhs_row_bytes,
      .lhs_row = lhs_row,
      .rhs = weights != nullptr ? tiles_of(*weights) : static_cast<const Byte*>(p.b.data),
      .rhs_tile = weights != nullptr ? weights->panel_bytes : kernel.rhs_tile_bytes,
      .rhs_step = weights != nullptr ? kernel.rhs_tile_bytes : b_row * 4,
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
  if (spare != 0) {  // The last tile overlaps the one before it, and the two make a block.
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

constexpr ukrt_batch_t kSingle = {1, 0, 0, 0};

}  // namespace
}  // namespace ukrt

using namespace ukrt;

int ukrt_matmul(const ukrt_matmul_params_t* params) {
  if (params == nullptr) return IREE_UK_STATUS_NULL_POINTER;
  if (try_in_place(*params)) return kOk;
  Plan plan;
  if (const Status status = check(*params, kSingle, plan)) return status;
  return params->m == 0 || params->n == 0 ? kOk : run(*params, kSingle, plan);
}

int ukrt_matmul_batch(const ukrt_matmul_params_t* params, ukrt_batch_t batch) {
  if (params == nullptr || batch.count == 1) return ukrt_matmul(params);
  Plan plan;
  if (const Status status = check(*params, batch, plan)) return status;
  if (params->m == 0 || params->n == 0 || batch.count == 0) return kOk;
  ukrt_matmul_params_t stacked = *params;
  return stack_rows(stacked, batch) ? run(stacked, kSingle, plan) : run(*params, batch, plan);
}

size_t ukrt_matmul_workspace_size(int32_t threads) {
  const auto each = static_cast<size_t>(workspace_per_thread());
  const auto count = static_cast<size_t>(threads > 0 ? threads : machine().cores);
  return count < (SIZE_MAX - kCacheLine) / each ? count * each + kCacheLine : SIZE_MAX;
}
