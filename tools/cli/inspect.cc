// `ukrt info`, `ukrt check` and `ukrt explain`: views of the kernel table.
#include <algorithm>
#include <cstdio>
#include <cstring>

#include "tools/cli/commands.h"
#include "tools/harness/calls.h"
#include "tools/harness/self_test.h"

namespace cli {
namespace {

using namespace harness;

constexpr Index kLarge = 1024;

std::string feature_names(uint64_t bits) {
#ifdef __aarch64__
  constexpr std::pair<uint64_t, const char*> kFeatures[] = {
      {IREE_UK_CPU_ARM_64_FULLFP16, "fullfp16"},
      {IREE_UK_CPU_ARM_64_FP16FML, "fp16fml"},
      {IREE_UK_CPU_ARM_64_DOTPROD, "dotprod"},
      {IREE_UK_CPU_ARM_64_I8MM, "i8mm"},
      {IREE_UK_CPU_ARM_64_BF16, "bf16"}};
#else
  constexpr std::pair<uint64_t, const char*> kFeatures[] = {
      {IREE_UK_CPU_X86_64_AVX, "avx"},
      {IREE_UK_CPU_X86_64_FMA, "fma"},
      {IREE_UK_CPU_X86_64_F16C, "f16c"},
      {IREE_UK_CPU_X86_64_AVX2, "avx2"},
      {IREE_UK_CPU_X86_64_AVX512F, "avx512f"},
      {IREE_UK_CPU_X86_64_AVX512CD, "avx512cd"},
      {IREE_UK_CPU_X86_64_AVX512VL, "avx512vl"},
      {IREE_UK_CPU_X86_64_AVX512DQ, "avx512dq"},
      {IREE_UK_CPU_X86_64_AVX512BW, "avx512bw"},
      {IREE_UK_CPU_X86_64_AVX512VNNI, "avx512vnni"},
      {IREE_UK_CPU_X86_64_AVX512BF16, "avx512bf16"}};
#endif
  std::string names;
  for (const auto& [bit, name] : kFeatures) {
    if ((bits & bit) != 0) names += (names.empty() ? "" : " ") + std::string(name);
  }
  return names.empty() ? "baseline only" : names;
}

uint64_t missing_bits(const iree_uk_kernel_t& kernel) {
  return kernel.cpu_bits & ~*iree_uk_default_cpu_data();
}

const char* describe_route(int route) {
  switch (route) {
    case IREE_UK_ROUTE_DIRECT:
      return "in place: the kernel has this tile and takes these strides";
    case IREE_UK_ROUTE_PIECES:
      return "in place, in pieces: no kernel has this very tile, so each is cut into smaller ones";
    case IREE_UK_ROUTE_GATHER_TILE:
      return "through copies, several times slower: no kernel has this K0 and an N0 that divides "
             "this one";
    case IREE_UK_ROUTE_GATHER_LHS:
      return "through copies, several times slower: the lhs's K0 run is not contiguous (stride3 is "
             "not 1)";
    case IREE_UK_ROUTE_GATHER_RHS:
      return "through copies, several times slower: an rhs tile is not contiguous (stride2 is not "
             "K0, or stride3 is not 1)";
    default:
      return "through copies, several times slower: the output's N0 run is not contiguous (stride3 "
             "is not 1)";
  }
}

}  // namespace

int info(bool list_kernels) {
  std::printf("CPU features: %s\nTiers:", feature_names(*iree_uk_default_cpu_data()).c_str());
  for (const iree_uk_kernel_t& tier : runnable_tiers()) std::printf(" %s", tier.tier);
  std::printf("\n\n%-14s%-14s%s\n", "type", "tier", "tile (M0xN0xK0)");
  for (const Type& type : all_types()) {
    const iree_uk_kernel_t kernel = best_kernel(type.flags, kLarge, kLarge, kLarge);
    std::printf("%-14s%-14s%s\n", std::string(type.name).c_str(), kernel.tier,
                name_of(kernel.tile).c_str());
  }
  if (!list_kernels) return 0;
  std::printf("\n");
  for (const iree_uk_kernel_t& kernel : all_kernels()) {
    const uint64_t missing = missing_bits(kernel);
    std::printf("%s%s\n", name_of(kernel).c_str(),
                missing != 0 ? ("  (needs " + feature_names(missing) + ")").c_str() : "");
  }
  return 0;
}

int check() {
  int total_failed = 0;
  int total = 0;
  for (const iree_uk_kernel_t& tier : runnable_tiers()) {
    int count = 0;
    int failed = 0;
    for (const iree_uk_kernel_t& kernel : runnable_kernels()) {
      if (std::strcmp(kernel.tier, tier.tier) != 0) continue;
      ++count;
      const std::string failure =
          test_kernel(kernel) + test_moves(kernel) + test_whole_matmuls(kernel);
      if (failure.empty()) continue;
      ++failed;
      std::printf("FAILED %s: %s\n", name_of(kernel).c_str(), failure.c_str());
    }
    std::printf("%-14s%d of %d kernels are right\n", tier.tier, count - failed, count);
    static_cast<void>(std::fflush(stdout));
    total += count;
    total_failed += failed;
  }
  std::printf("%d passed, %d failed\n", total - total_failed, total_failed);
  return total_failed == 0 ? 0 : 1;
}

int explain(const ExplainOptions& options) {
  const uint32_t flags = type_named(options.type).flags |
                         (options.round_each_step ? IREE_UK_FLAG_MMT4D_ROUND_EACH_STEP : 0);
  const auto [m0, n0, k0] = parse_sizes(options.tile, 32767);
  auto p = dense_mmt4d(
      flags, {static_cast<int32_t>(m0), static_cast<int32_t>(n0), static_cast<int32_t>(k0)}, 1, 1,
      1);
  const auto set = [](const std::vector<Index>& given, std::array<Index*, 4> strides) {
    for (size_t d = 0; d < given.size(); ++d) *strides.at(d) = given[d];
  };
  set(options.lhs_strides, {&p.lhs_stride0, &p.lhs_stride1, &p.lhs_stride2, &p.lhs_stride3});
  set(options.rhs_strides, {&p.rhs_stride0, &p.rhs_stride1, &p.rhs_stride2, &p.rhs_stride3});
  set(options.out_strides, {&p.out_stride0, &p.out_stride1, &p.out_stride2, &p.out_stride3});
  int route = 0;
  const iree_uk_kernel_t kernel = kernel_for(p, &route);
  std::printf("kernel  %s\nruns    %s\n", name_of(kernel).c_str(), describe_route(route));

  const iree_uk_kernel_t best = best_kernel(flags, kLarge, kLarge, kLarge);
  if (name_of(best) == name_of(kernel) && route == IREE_UK_ROUTE_DIRECT) {
    std::printf("This is the fastest kernel for the type on this CPU.\n");
  } else {
    std::printf("For large products, this CPU does best with a dense %s tile, on %s.\n",
                name_of(best.tile).c_str(), best.tier);
  }
  const std::vector<iree_uk_kernel_t> kernels = all_kernels();
  const auto first = std::ranges::find(kernels, best.flags, &iree_uk_kernel_t::flags);
  if (missing_bits(*first) != 0) {
    std::printf("The %s tier would need: %s.\n", first->tier,
                feature_names(missing_bits(*first)).c_str());
  }
  return 0;
}

}  // namespace cli
