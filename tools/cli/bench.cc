// `ukrt bench`: one product of plain matrices, by stages and whole, beside the core's peak.
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <optional>
#include <stdexcept>
#include <thread>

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

struct Line {
  const char* label;
  Work work;
  double amount;  // of operations, or of bytes if it has no cores
  int cores = 0;
};

void print(const Line& line, double seconds, double peak) {
  const bool is_short = seconds < 1e-3;
  const double rate = line.amount / seconds;
  std::printf("%-24s%10.3f %s%9.1f %s", line.label, seconds * (is_short ? 1e6 : 1e3),
              is_short ? "us" : "ms", rate / 1e9, line.cores > 0 ? "Gop/s" : "GB/s");
  if (line.cores > 0) std::printf(" %5.1f%% of peak", 100 * rate / peak / line.cores);
  std::printf(line.cores > 1 ? " on %d cores\n" : "\n", line.cores);
}

}  // namespace

int bench(const BenchOptions& options) {
  const Type& type = type_named(options.type);
  const auto [m, n, k] = parse_sizes(options.shape, INT32_MAX);
  const Index granule =
      is_block_scaled(type) ? block_depth_of(type) : 8 / std::min(bits_of(type.rhs), 8);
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

  std::vector<Line> lines;
  std::optional<Stages> stages;
  if (kernel.flags == type.flags) {  // else only the whole matmul takes the type
    const Stages& s = stages.emplace(plain.p, kernel.tile);
    const auto bytes = [](const Pages& tiles) { return static_cast<double>(tiles.size()); };
    lines = {{"pack lhs", repeated([&] { require(iree_uk_pack(&s.lhs)); }), bytes(s.product.lhs)},
             {"pack rhs", repeated([&] { require(iree_uk_pack(&s.rhs)); }), bytes(s.product.rhs)},
             {"mmt4d", repeated([&] { require(iree_uk_mmt4d(&s.product.p)); }), s.product.ops(), 1},
             {"unpack", repeated([&] { require(iree_uk_unpack(&s.out)); }), bytes(s.product.out)}};
  }
  const int cores =
      std::clamp(static_cast<int>(std::thread::hardware_concurrency()), 1, options.threads);
  lines.push_back({"matmul, plain weights", repeated([&] { require(ukrt_matmul(&plain.p)); }),
                   plain.ops(), cores});
  lines.push_back({"matmul, packed weights", repeated([&] { require(ukrt_matmul(&packed)); }),
                   plain.ops(), cores});

  constexpr int kSamples = 64;
  std::vector<Work> works;
  for (const Line& line : lines) {
    show_progress("verifying",
                  static_cast<double>(works.size()) / static_cast<double>(lines.size()));
    works.emplace_back(line.work)(1);
    if (works.size() + 3 > lines.size()) plain.check_and_clear(kSamples);
  }
  double peak_ops = 0;
  works.push_back(peak_work(kernel, peak_ops));
  const std::vector<double> seconds =
      best_seconds(works, options.seconds, [](double share) { show_progress("timing", share); });

  const double peak = peak_ops / seconds.back();
  std::printf("%s %s on %s\npeak of one core: %.1f Gop/s (%s)\n\n", std::string(type.name).c_str(),
              options.shape.c_str(), stages ? name_of(kernel).c_str() : kernel.tier, peak / 1e9,
              peak_probe(kernel.tier, type.lhs).instruction);
  for (size_t i = 0; i < lines.size(); ++i) print(lines[i], seconds[i], peak);
  std::printf("\nverified: %d sampled outputs of each result match the reference\n", kSamples);
  return 0;
}

}  // namespace cli
