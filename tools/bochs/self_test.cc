// The program that runs under Bochs.
//   ukrt_bochs_test TIER...     tests those tiers as `ukrt check` does
//   ukrt_bochs_test --missing   lists the tiers that this CPU cannot run
//   ukrt_bochs_test --overrun   reads a guard page, which must fault
#include "tools/harness/self_test.h"

#include <cstdio>
#include <set>
#include <string_view>

#include "tools/harness/calls.h"
#include "tools/harness/operand.h"

namespace {

using namespace harness;

std::set<std::string> missing_tiers() {
  std::set<std::string> tiers;
  for (const iree_uk_kernel_t& kernel : all_kernels()) tiers.insert(kernel.tier);
  for (const iree_uk_kernel_t& kernel : runnable_kernels()) tiers.erase(kernel.tier);
  return tiers;
}

bool test_tier(const char* tier) {
  int count = 0;
  int failed = 0;
  for (const iree_uk_kernel_t& kernel : runnable_kernels()) {
    if (std::string_view(kernel.tier) != tier) continue;
    ++count;
    std::printf("testing %s\n", name_of(kernel).c_str());  // a fault leaves no chance to say
    const std::string failure =
        test_kernel(kernel) + test_moves(kernel) + test_whole_matmuls(kernel);
    if (failure.empty()) continue;
    ++failed;
    std::printf("FAILED %s: %s\n", name_of(kernel).c_str(), failure.c_str());
  }
  if (count == 0) {
    std::printf(
        "FAILED %s: %s\n", tier,
        missing_tiers().contains(tier) ? "this CPU cannot run it" : "there is no such tier");
  } else if (failed == 0) {
    std::printf("%s: all %d kernels are right\n", tier, count);
  }
  return count > 0 && failed == 0;
}

}  // namespace

int main(int argc, char** argv) try {
  static_cast<void>(std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ));
  const std::string_view first = argc > 1 ? argv[1] : "";
  if (first == "--missing") {
    for (const std::string& tier : missing_tiers()) std::puts(tier.c_str());
    return 0;
  }
  if (first == "--overrun") {
    const Pages pages(1);
    std::puts("reading a guard page");
    return *static_cast<volatile uint8_t*>(pages.end());
  }
  bool passed = argc > 1;
  for (int i = 1; i < argc; ++i) passed = test_tier(argv[i]) && passed;
  return passed ? 0 : 1;
} catch (const std::exception& error) {
  std::printf("FAILED: %s\n", error.what());
  return 1;
}
