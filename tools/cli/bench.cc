// `ukrt bench`: one product of plain matrices, by stages and whole, beside the core's peak.
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <stdexcept>

#include "tools/cli/commands.h"
#include "tools/harness/calls.h"
#include "tools/harness/probes.h"
#include "tools/harness/workload.h"

namespace cli {
namespace {

using namespace harness;

// The four ukernel calls that take the workload from plain inputs to a plain output.
struct Stages {
  Stages(const ukrt_matmul_params_t& plain, iree_uk_tile_t tile)
      : type(type_of(plain.flags)),
        product(dense_mmt4d(plain.flags, tile, tiles_for(plain.m, tile.M0),
                            tiles_for(plain.n, tile.N0), tiles_for(plain.k, tile.K0)),
                false),
        lhs(dense_pack(move_type_of(type.lhs), plain.m, plain.k, tile.M0, tile.K0)),
        rhs(dense_pack(move_type_of(type.rhs) | IREE_UK_FLAG_PACK_TRANSPOSE_INNER |
                           IREE_UK_FLAG_PACK_TRANSPOSE_OUTER,
                       plain.k, plain.n, tile.K0, tile.N0)),
        out(inverse_of(dense_pack(move_type_of(type.out), plain.m, plain.n, tile.M0, tile.N0))) {
    if (bits_of(type.rhs) == 4)
      rhs = dense_pack(IREE_UK_FLAG_PACK_TYPE_I8I8, plain.n, plain.k / 2, tile.N0, tile.K0 / 2);
    if (is_block_scaled(type)) {
      lhs.flags = IREE_UK_FLAG_PACK_TYPE_F32Q8;
      lhs.out_size3 = IREE_UK_BLOCK_BYTES_LHS;
      lhs.out_stride0 = product.p.lhs_stride0;
      lhs.out_stride1 = 0;
      rhs = dense_pack(type.rhs == Element::kQ4Block ? IREE_UK_FLAG_PACK_TYPE_GGUF_Q4_0
                                                     : IREE_UK_FLAG_PACK_TYPE_GGUF_Q8_0,
                       plain.n, plain_depth_of(plain.flags, plain.k), tile.N0, run_of(type.rhs, 0));
    }
    lhs.in_buffer = plain.a.data;
    rhs.in_buffer = plain.b.data;
    lhs.out_buffer = product.lhs.begin();
    rhs.out_buffer = product.rhs.begin();
    out.in_buffer = product.out.begin();
    out.out_buffer = plain.out.data;
  }

  const Type& type;
  Mmt4dWorkload product;
  iree_uk_pack_params_t lhs, rhs;
  iree_uk_unpack_params_t out;
};

void show_progress(const char* text, double share) {
  if (isatty(STDERR_FILENO) == 0) return;
  static_cast<void>(share < 1 ? std::fprintf(stderr, "\r%-12s%3.0f%%", text, 100 * share)
                              : std::fprintf(stderr, "\r\033[K"));
}

void print_time(const char* label, double seconds) {
  const bool is_short = seconds < 1e-3;
  std::printf("%-24s%10.3f %s", label, seconds * (is_short ? 1e6 : 1e3), is_short ? "us" : "ms");
}

}  // namespace

int bench(const BenchOptions& options) {
  const Type& type = type_named(options.type);
  const auto [m, n, k] = parse_sizes(options.shape, INT32_MAX);
  const Index granule =
      is_block_scaled(type) ? IREE_UK_BLOCK_DEPTH : 8 / std::min(bits_of(type.rhs), 8);
  if (k % granule != 0)
    throw std::invalid_argument("K must be a multiple of " + std::to_string(granule) + " for " +
                                options.type);
  const double elements = static_cast<double>(m) * static_cast<double>(n + k) +
                          static_cast<double>(n) * static_cast<double>(k);
  if (12 * elements >
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE))) {
    throw std::invalid_argument(options.shape + " does not fit in this machine's memory");
  }
  const iree_uk_kernel_t kernel = best_kernel(type.flags, m, n, k);
  show_progress("preparing", 0);
  MatmulWorkload plain(type.flags, m, n, k, granule > 1);
  plain.p.threads = options.threads;
  const ukrt_matmul_params_t packed = plain.with_weights();
  const Stages stages(plain.p, kernel.tile);

  double peak_ops = 0;
  const std::vector<Work> works = {repeated([&] { require(iree_uk_pack(&stages.lhs)); }),
                                   repeated([&] { require(iree_uk_pack(&stages.rhs)); }),
                                   repeated([&] { require(iree_uk_mmt4d(&stages.product.p)); }),
                                   repeated([&] { require(iree_uk_unpack(&stages.out)); }),
                                   repeated([&] { require(ukrt_matmul(&plain.p)); }),
                                   repeated([&] { require(ukrt_matmul(&packed)); }),
                                   peak_work(kernel, peak_ops)};
  constexpr int kSamples = 64;
  for (size_t i = 0; i < 6; ++i) {
    show_progress("verifying", static_cast<double>(i) / 6);
    works[i](1);
    if (i >= 3) plain.check_and_clear(kSamples);
  }
  const std::vector<double> seconds =
      best_seconds(works, options.seconds, [](double share) { show_progress("timing", share); });

  const double peak = peak_ops / seconds[6];
  std::printf("%s %s on %s\npeak of one core: %.1f Gop/s (%s)\n\n", std::string(type.name).c_str(),
              options.shape.c_str(), name_of(kernel).c_str(), peak / 1e9,
              peak_probe(kernel.tier, type.lhs).instruction);
  const auto print_move = [&](const char* label, size_t i, const Pages& tiles) {
    print_time(label, seconds[i]);
    std::printf("%9.1f GB/s\n", static_cast<double>(tiles.size()) / seconds[i] / 1e9);
  };
  const auto print_product = [&](const char* label, size_t i, double ops, int threads) {
    print_time(label, seconds[i]);
    std::printf("%9.1f Gop/s %5.1f%% of peak", ops / seconds[i] / 1e9,
                100 * ops / seconds[i] / peak / threads);
    std::printf(threads > 1 ? " on %d threads\n" : "\n", threads);
  };
  print_move("pack lhs", 0, stages.product.lhs);
  print_move("pack rhs", 1, stages.product.rhs);
  print_product("mmt4d", 2, stages.product.ops(), 1);
  print_move("unpack", 3, stages.product.out);
  print_product("matmul, plain weights", 4, plain.ops(), options.threads);
  print_product("matmul, packed weights", 5, plain.ops(), options.threads);
  std::printf("\nverified: %d sampled outputs of each of the three results match the reference\n",
              kSamples);
  return 0;
}

}  // namespace cli
