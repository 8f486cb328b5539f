// Seeded random calls. UKRT_CASES sets how many of each op, and UKRT_SEED the first one's seed.
#include <gtest/gtest.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <cstring>

#include "tests/random_calls.h"
#include "tests/support.h"
#include "tools/harness/trials.h"

namespace harness {
namespace {

char reproduction[200];

// A touched guard page must name its case too.
extern "C" void report_crash(int signal) {
  static_cast<void>(!::write(STDERR_FILENO, reproduction, std::strlen(reproduction)));
  static_cast<void>(std::signal(signal, SIG_DFL));
}

template <class Generate, class... Options>
void run_cases(Generate generate, Options... options) {
  const uint64_t first = setting("UKRT_SEED", 1);
  const uint64_t count = setting("UKRT_CASES", 2000);
  const auto previous = std::signal(SIGSEGV, report_crash);
  uint64_t refused = 0;
  for (uint64_t seed = first; seed < first + count; ++seed) {
    static_cast<void>(std::snprintf(
        reproduction, sizeof(reproduction),
        "reproduce with: UKRT_SEED=%llu UKRT_CASES=1 ukrt_tests --gtest_filter=Property.%s\n",
        static_cast<unsigned long long>(seed),
        testing::UnitTest::GetInstance()->current_test_info()->name()));
    Random random(seed);
    bool valid = true;
    const auto params = generate(random, valid);
    const Outcome outcome = trial(params, seed, options...);
    refused += outcome.status != 0 ? 1 : 0;
    EXPECT_EQ(valid ? outcome.failure() : outcome.fault, "") << reproduction;
    if (testing::Test::HasFailure()) break;
  }
  static_cast<void>(std::signal(SIGSEGV, previous));
  EXPECT_TRUE(count < 1000 || refused > 0 || testing::Test::HasFailure())
      << "no invalid call was tried";
}

TEST(Property, Mmt4d) { run_cases(random_mmt4d); }

TEST(Property, Pack) {
  run_cases([](Random& random, bool& valid) { return random_pack(random, false, valid); });
}

TEST(Property, Unpack) {
  run_cases([](Random& random, bool& valid) { return random_pack(random, true, valid); },
            Direction::kUnpack);
}

TEST(Property, Fill) { run_cases(random_fill); }

}  // namespace
}  // namespace harness
