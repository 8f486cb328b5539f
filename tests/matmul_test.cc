// The whole matmul: random problems, threads, the workspace and bad input.
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cfenv>
#include <cstring>
#include <memory>
#include <thread>

#include "tests/support.h"
#include "tools/harness/plain.h"
#include "tools/harness/self_test.h"

namespace harness {
namespace {

using Weights = std::unique_ptr<ukrt_weights_t, decltype(&ukrt_weights_destroy)>;

Weights weights_for(const ukrt_matmul_params_t& p) {
  ukrt_weights_t* weights = nullptr;
  require(ukrt_weights_create(p.flags & IREE_UK_FLAG_MMT4D_TYPE_MASK, p.b, p.k, p.n, p.cpu_data,
                              &weights));
  return {weights, ukrt_weights_destroy};
}

// Row-major, column-major, padded, reversed or with no unit stride, if `varied`.
Layout layout_for(Random& random, bool varied, Index count, Index rows, Index columns) {
  Index row_stride = columns;
  Index column_stride = 1;
  if (varied && random.one_in(2)) {
    const auto inner = random.pick<Index>({1, 1, 1, 2, -1});
    const bool transposed = random.one_in(2);
    const Index outer = ((transposed ? rows : columns) * std::abs(inner) + random.between(0, 3)) *
                        random.pick({1, 1, -1});
    row_stride = transposed ? inner : outer;
    column_stride = transposed ? outer : inner;
  }
  const Index extent = std::max(rows * std::abs(row_stride), columns * std::abs(column_stride));
  return {
      0, {count, rows, columns}, {extent, row_stride, column_stride}, IREE_UK_FLAG_LITERAL_STRIDES};
}

// Random inputs and a random old output, between guard pages.
struct Problem {
  Problem(uint32_t flags, Index m, Index n, Index k, uint64_t seed, bool varied = false,
          Index count = 1)
      : random(seed),
        a(layout_for(random, varied, count, m, k), bits_of(plain_lhs_of(flags)), random.one_in(3)),
        b(layout_for(random, varied, count, plain_depth_of(flags, k), n),
          bits_of(type_of(flags).rhs), random.one_in(3)),
        out(layout_for(random, varied, count, m, n), bits_of(type_of(flags).out), random.one_in(3)),
        batch{count, a.layout.strides[0], b.layout.strides[0], out.layout.strides[0]} {
    p.a = {a.buffer(), a.layout.strides[1], a.layout.strides[2]};
    p.b = {b.buffer(), b.layout.strides[1], b.layout.strides[2]};
    p.out = {out.buffer(), out.layout.strides[1], out.layout.strides[2]};
    p.m = m;
    p.n = n;
    p.k = k;
    p.flags = flags;
    for (Index i = 0; i < count; ++i) randomise_inputs(item(i), random);
  }

  [[nodiscard]] ukrt_matmul_params_t item(Index i) const {
    ukrt_matmul_params_t one = p;
    one.a.data = static_cast<const char*>(p.a.data) + i * batch.a_stride * a.bits / 8;
    one.b.data = static_cast<const char*>(p.b.data) + i * batch.b_stride * b.bits / 8;
    one.out.data = static_cast<char*>(p.out.data) + i * batch.out_stride * out.bits / 8;
    return one;
  }

  // The same old output each time.
  std::vector<uint8_t> run() {
    Random old_values(7);
    const Element element = type_of(p.flags).out;
    old.clear();
    if ((p.flags & IREE_UK_FLAG_MMT4D_ACCUMULATE) != 0) {
      out.randomise(element, old_values);
      for (const Index at : out.layout.positions()) old.push_back(read(element, p.out.data, at));
    }
    EXPECT_EQ(ukrt_matmul_batch(&p, batch), 0);
    return out.bytes();
  }

  // Judges about `samples` outputs, spread evenly, and the last.
  void expect_right(Index samples) const {
    EXPECT_TRUE(out.gaps_intact());
    const Index total = batch.count * p.m * p.n;
    for (Index i = total - 1; i >= 0; i -= total / samples + 1) {
      const double before = old.empty() ? 0 : old[static_cast<size_t>(i)];
      ASSERT_EQ(judge_output(item(i / (p.m * p.n)), i / p.n % p.m, i % p.n, before), "")
          << "output " << i;
    }
  }

  Random random;
  Operand a, b, out;
  ukrt_batch_t batch;
  ukrt_matmul_params_t p = {};
  std::vector<double> old;
};

void run_in_reverse(void* calls, void (*task)(void*, size_t), void* argument, size_t count) {
  if (calls != nullptr) *static_cast<size_t*>(calls) += count;
  while (count-- > 0) task(argument, count);
}

void try_random_problem(uint64_t seed, std::initializer_list<Index> largest_sizes) {
  SCOPED_TRACE("seed " + std::to_string(seed));
  static const std::vector<iree_uk_kernel_t> kTiers = runnable_tiers();
  Random random(seed);
  const Type& type = all_types()[seed % all_types().size()];
  uint32_t flags = type.flags | (random.one_in(3) ? IREE_UK_FLAG_MMT4D_ACCUMULATE : 0);
  if (is_block_scaled(type) && random.one_in(2)) flags |= UKRT_MATMUL_FLAG_A_IS_BF16;
  Index sizes[3];
  do {
    for (Index& size : sizes)
      size = random.one_in(40) ? 0 : random.between(1, random.pick(largest_sizes));
  } while (std::max({sizes[0] * sizes[1], sizes[1] * sizes[2], sizes[0] * sizes[2]}) > 2'000'000 ||
           sizes[0] * sizes[1] * sizes[2] > 100'000'000);
  auto [m, n, k] = sizes;
  if (random.one_in(2)) n = tiles_for(n, 16) * 16;
  if (is_block_scaled(type) || random.one_in(2)) k = tiles_for(k, 32) * 32;
  const Index count = bits_of(type.rhs) != 4 && random.one_in(4) ? random.between(0, 3) : 1;
  Problem problem(flags, m, n, k, seed, true, count);
  ukrt_matmul_params_t& p = problem.p;
  if (random.one_in(2)) p.cpu_data = &kTiers[random.next() % kTiers.size()].cpu_bits;

  std::vector<uint32_t> bias(static_cast<size_t>(n));
  random.fill(is_float(type.out) ? Element::kF32 : Element::kS16, bias.data(), n);
  if (random.one_in(3)) p.bias = bias.data();
  if (random.one_in(4)) {
    p.flags |= UKRT_MATMUL_FLAG_CLAMP;
    p.clamp_low = -1;
    p.clamp_high = random.one_in(2) ? HUGE_VAL : 6;
  }
  Weights weights(nullptr, ukrt_weights_destroy);
  if (random.one_in(2)) problem.batch.b_stride = 0;
  if (problem.batch.b_stride == 0 && count > 0 && random.one_in(2)) weights = weights_for(p);
  p.weights = weights.get();

  p.threads = 1;
  const std::vector<uint8_t> alone = problem.run();
  problem.expect_right(300);
  p.threads = random.pick({2, 3, 64});
  p.parallel_for = random.one_in(2) ? run_in_reverse : nullptr;
  const Pages workspace(ukrt_matmul_workspace_size(p.threads));
  p.workspace_size = ukrt_matmul_workspace_size(p.threads);
  p.workspace = workspace.end() - p.workspace_size;
  EXPECT_TRUE(problem.run() == alone) << "the bits changed on " << p.threads << " threads";
}

TEST(Matmul, RandomProblems) {
  for (uint64_t seed = 0; seed < setting("UKRT_CASES", 2000) / 2 && !HasFailure(); ++seed)
    try_random_problem(seed, {4, 20, 70});
}

TEST(Large, MatmulsOfManyBlocks) {
  for (uint64_t seed = 0; seed < setting("UKRT_CASES", 2000) / 10 && !HasFailure(); ++seed) {
    try_random_problem(seed, {8, 40, 500, 3000, 150'000});
  }
}

TEST(Matmul, EveryEdgeOnEveryTier) {
  for (const iree_uk_kernel_t& kernel : runnable_kernels())
    EXPECT_EQ(test_whole_matmuls(kernel), "") << name_of(kernel);
}

// For panel kernels: rows a power of two apart are read a few at a time, long columns far apart,
// and low bands sum in another order.
TEST(Large, FewRowsKeepTheirBitsHoweverTheyAreShared) {
  std::vector<iree_uk_kernel_t> tiers = runnable_tiers();
  std::erase_if(tiers, [](auto& tier) { return !std::string_view(tier.tier).starts_with("avx"); });
  if (tiers.empty()) GTEST_SKIP() << "this CPU has no panel kernels";
  for (const iree_uk_kernel_t& tier : tiers) {
    for (const char* name : {"f32", "bf16", "s8"}) {
      for (const Index m : {1, 2, 7, 8, 13, 31}) {
        for (const auto& [n, k] :
             {std::pair<Index, Index>{4096, 300}, {27, 30'000}, {1103, 1100}}) {
          SCOPED_TRACE(testing::Message() << tier.tier << " " << name << " " << m << "x" << n);
          Problem problem(type_named(name).flags | (m % 2 == 0 ? IREE_UK_FLAG_MMT4D_ACCUMULATE : 0),
                          m, n, k, 1);
          if (n == 1103) problem.p.b = {problem.p.b.data, 1, k};
          problem.p.cpu_data = &tier.cpu_bits;
          problem.p.threads = 1;
          const std::vector<uint8_t> alone = problem.run();
          problem.expect_right(7);
          problem.p.threads = 64;
          problem.p.parallel_for = run_in_reverse;
          EXPECT_TRUE(problem.run() == alone);
        }
      }
    }
  }
}

// A copy of a column-major `a` fills the workspace every few hundred rows.
TEST(Large, ShortLastBlocksOfRowsKeepTheirBits) {
  Problem problem(IREE_UK_FLAG_MMT4D_TYPE_F32F32F32, 520, 64, 1024, 1);
  problem.p.a = {problem.p.a.data, 1, 520};
  problem.p.parallel_for = run_in_reverse;
  for (problem.p.m = 500; problem.p.m <= 520; ++problem.p.m) {
    problem.p.threads = 3;
    const std::vector<uint8_t> shared = problem.run();
    problem.p.threads = 1;
    EXPECT_TRUE(problem.run() == shared) << problem.p.m;
  }
}

// A few rows start their loads of a long b at a cache line.
TEST(Matmul, BitsDoNotDependOnTheAlignmentOfB) {
  for (const iree_uk_kernel_t& tier : runnable_tiers()) {
    for (const char* name : {"f32", "bf16bf16bf16", "s8"}) {
      for (const auto& [m, n, k] :
           {std::array<Index, 3>{1, 640, 301}, {2, 640, 301}, {1, 7, 1088}, {2, 7, 1088}}) {
        Problem problem(type_named(name).flags | IREE_UK_FLAG_MMT4D_ACCUMULATE, m, n, k, 1);
        problem.p.cpu_data = &tier.cpu_bits;
        if (n < k) problem.p.b = {problem.p.b.data, 1, k};
        const std::vector<uint8_t> first = problem.run();
        problem.expect_right(20);
        const auto bytes = static_cast<size_t>(n * k * problem.b.bits / 8);
        const Pages moved(bytes + 64);
        for (const int offset : {0, 4, 16, 32, 48}) {
          moved.spoil();
          problem.p.b.data = std::memcpy(moved.begin() + offset, problem.b.buffer(), bytes);
          EXPECT_TRUE(problem.run() == first)
              << tier.tier << " " << name << " " << n << " " << offset;
        }
      }
    }
  }
}

TEST(Matmul, InfinitiesAtARaggedEdgeStayInfinite) {
  for (const iree_uk_kernel_t& tier : runnable_tiers()) {
    for (const Index k : {3, 67}) {
      const std::vector<uint16_t> infinities(static_cast<size_t>(7 * k), 0x7F80);
      for (const ukrt_matrix_t b :
           {ukrt_matrix_t{infinities.data(), 7, 1}, {infinities.data(), 1, k}}) {
        std::vector<float> out(49);
        ukrt_matmul_params_t p = {};
        p.a = {infinities.data(), k, 1};
        p.b = b;
        p.out = {out.data(), 7, 1};
        p.m = p.n = 7;
        p.k = k;
        p.flags = IREE_UK_FLAG_MMT4D_TYPE_BF16BF16F32;
        p.cpu_data = &tier.cpu_bits;
        require(ukrt_matmul(&p));
        EXPECT_EQ(out, std::vector<float>(49, INFINITY)) << tier.tier << " " << k;
      }
    }
  }
}

TEST(Matmul, StridesThatAreNeverTakenMayBeAnything) {
  for (const iree_uk_kernel_t& tier : runnable_tiers()) {
    for (const auto& [m, n, k] :
         {std::array<Index, 3>{1, 9, 40}, {9, 1, 40}, {9, 9, 1}, {2, 9, 0}}) {
      for (const Index wild : {INTPTR_MIN, INTPTR_MAX}) {
        Problem problem(IREE_UK_FLAG_MMT4D_TYPE_F32F32F32, m, n, k, 1, false, 3);
        ukrt_matmul_params_t& p = problem.p;
        p.cpu_data = &tier.cpu_bits;
        if (m == 1) p.a.row_stride = p.out.row_stride = wild;
        if (n == 1) p.b.column_stride = p.out.column_stride = wild;
        if (k <= 1) p.a.column_stride = p.b.row_stride = wild;
        if (k == 0) p.b = {p.b.data, 1, wild};
        if (k == 0) {
          EXPECT_EQ(ukrt_matmul_batch(&p, {3, wild, wild, problem.batch.out_stride}), 0);
        }
        problem.run();
        problem.expect_right(100);
      }
    }
  }
}

Problem threaded_problem() {
  Problem problem(IREE_UK_FLAG_MMT4D_TYPE_F32F32F32, 130, 200, 170, 1);
  problem.p.threads = 2;
  return problem;
}

TEST(Matmul, OnlyLargeProblemsAreSharedOut) {
  size_t tasks = 0;
  for (Problem problem :
       {Problem(IREE_UK_FLAG_MMT4D_TYPE_F32F32F32, 32, 32, 32, 1), threaded_problem()}) {
    EXPECT_EQ(tasks, 0U);
    problem.p.threads = 2;
    problem.p.parallel_for = run_in_reverse;
    problem.p.parallel_for_context = &tasks;
    problem.run();
  }
  EXPECT_EQ(tasks, 2U);
}

TEST(Threads, ConcurrentCallersAreSafe) {
  const std::vector<uint8_t> want = threaded_problem().run();
  std::vector<std::jthread> callers(4);
  for (std::jthread& caller : callers) {
    caller = std::jthread([&] {
      Problem problem = threaded_problem();
      for (int i = 0; i < 3; ++i) EXPECT_TRUE(problem.run() == want);
    });
  }
}

TEST(Threads, WorkersTakeTheCallersFloatModes) {
  Problem problem = threaded_problem();
  const std::vector<uint8_t> nearest = problem.run();
  std::fesetround(FE_UPWARD);
  const std::vector<uint8_t> shared = problem.run();
  problem.p.threads = 1;
  const std::vector<uint8_t> alone = problem.run();
  std::fesetround(FE_TONEAREST);
  EXPECT_TRUE(shared == alone);
  EXPECT_FALSE(shared == nearest);
}

void expect_child_succeeds(const std::function<bool()>& child) {
  const pid_t pid = fork();
  if (pid == 0) {
    alarm(60);
    _exit(child() ? 0 : 1);
  }
  int status = -1;
  waitpid(pid, &status, 0);
  EXPECT_EQ(status, 0);
}

// Tagged so that emulators and sanitisers, which do not support these, can leave them out.
TEST(Native, AChildAfterForkGetsItsOwnThreads) {
  const std::vector<uint8_t> want = threaded_problem().run();
  expect_child_succeeds([&] { return threaded_problem().run() == want; });
}

TEST(Native, FailedAllocationIsAStatus) {
  Problem problem(IREE_UK_FLAG_MMT4D_TYPE_F32F32F32, 300, 300, 300, 1);
  problem.p.b = {problem.p.b.data, 1, 300};  // which must be packed
  expect_child_succeeds([&] {
    const rlimit none = {0, 0};
    setrlimit(RLIMIT_AS, &none);
    for (void* volatile block = &problem; block != nullptr;)
      block = std::malloc(1 << 14);  // NOLINT
    ukrt_weights_t* weights = nullptr;
    return ukrt_matmul(&problem.p) == IREE_UK_STATUS_OUT_OF_MEMORY &&
           ukrt_weights_create(problem.p.flags, problem.p.b, 300, 300, nullptr, &weights) ==
               IREE_UK_STATUS_OUT_OF_MEMORY &&
           read_bits(32, problem.p.out.data, 0) == UINT32_MAX;
  });
}

TEST(Matmul, BadInputNamesItsCauseAndChangesNothing) {
  const Problem problem(IREE_UK_FLAG_MMT4D_TYPE_S8S8S32, 20, 41, 30, 1);
  const Weights weights = weights_for(problem.p);
  const std::vector<uint8_t> before = problem.out.bytes();
  char small_workspace[64];
  const auto status_with = [&](const std::function<void(ukrt_matmul_params_t&)>& spoil) {
    ukrt_matmul_params_t p = problem.p;
    spoil(p);
    return ukrt_matmul(&p);
  };
  EXPECT_EQ(ukrt_matmul(nullptr), IREE_UK_STATUS_NULL_POINTER);
  EXPECT_EQ(status_with([](auto& p) { p.b.data = nullptr; }), IREE_UK_STATUS_NULL_POINTER);
  EXPECT_EQ(status_with([](auto& p) { p.flags = 0; }), IREE_UK_STATUS_UNKNOWN_TYPE);
  EXPECT_EQ(status_with([](auto& p) { p.flags |= UKRT_MATMUL_FLAG_A_IS_BF16; }),
            IREE_UK_STATUS_UNKNOWN_FLAGS);
  EXPECT_EQ(status_with([](auto& p) { p.k = -1; }), IREE_UK_STATUS_NEGATIVE_SIZE);
  EXPECT_EQ(status_with([](auto& p) { p.threads = -1; }), IREE_UK_STATUS_NEGATIVE_SIZE);
  EXPECT_EQ(status_with([](auto& p) { p.a.row_stride = INTPTR_MAX / 2; }),
            IREE_UK_STATUS_REACH_OVERFLOW);
  EXPECT_EQ(status_with([](auto& p) { p.out.row_stride = 0; }), IREE_UK_STATUS_OUTPUT_OVERLAPS);
  EXPECT_EQ(status_with([](auto& p) { p.flags = IREE_UK_FLAG_MMT4D_TYPE_Q8Q4F32; }),
            IREE_UK_STATUS_BAD_BLOCK_LAYOUT);
  EXPECT_EQ(status_with([&](auto& p) { p.weights = weights.get(), p.n = 39; }),
            IREE_UK_STATUS_WEIGHTS_MISMATCH);
  EXPECT_EQ(status_with([&](auto& p) { p.weights = weights.get(), p.flags = 1; }),
            IREE_UK_STATUS_WEIGHTS_MISMATCH);
  EXPECT_EQ(status_with([&](auto& p) {
              p.workspace = small_workspace, p.workspace_size = 64, p.a = {p.a.data, 1, p.m};
            }),
            IREE_UK_STATUS_WORKSPACE_TOO_SMALL);
  for (const auto& bounds :
       {std::pair<double, double>{2, 1}, {NAN, 1}, {0.25, 0.75}, {1e10, 2e10}}) {
    EXPECT_EQ(status_with([&](auto& p) {
                p.flags |= UKRT_MATMUL_FLAG_CLAMP;
                std::tie(p.clamp_low, p.clamp_high) = bounds;
              }),
              IREE_UK_STATUS_BAD_CLAMP);
  }
  EXPECT_TRUE(problem.out.bytes() == before);
}

}  // namespace
}  // namespace harness
