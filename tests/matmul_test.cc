// The whole matmul's results: random problems, and the edges of its kernels and blocks.
#include <algorithm>
#include <cstring>

#include "tests/matmul_problem.h"
#include "tools/harness/self_test.h"

namespace harness {
namespace {

void try_random_problem(uint64_t seed, std::initializer_list<Index> largest_sizes) {
  SCOPED_TRACE("seed " + std::to_string(seed));
  static const std::vector<iree_uk_kernel_t> kTiers = runnable_tiers();
  Random random(seed);
  const Type& type = matmul_types()[seed % matmul_types().size()];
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
  const Index granule = std::max<Index>(block_depth_of(type), random.one_in(2) ? 32 : 1);
  k = tiles_for(k, granule) * granule;
  const Index count = bits_of(type.rhs) != 4 && random.one_in(4) ? random.between(0, 3) : 1;
  Problem problem(flags, m, n, k, seed, true, count);
  ukrt_matmul_params_t& p = problem.p;
  if (random.one_in(2)) p.cpu_data = &kTiers[random.next() % kTiers.size()].cpu_bits;

  std::vector<uint32_t> bias(static_cast<size_t>(n));
  random.fill(is_float(type.out) ? Element::kF32 : Element::kS16, bias.data(), n);
  // The reference would round the bias in as one more step.
  const bool each_step = bits_of(type.out) == 16 && random.one_in(3);
  if (each_step) p.flags |= IREE_UK_FLAG_MMT4D_ROUND_EACH_STEP;
  if (!each_step && random.one_in(3)) p.bias = bias.data();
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
  for (uint64_t i = 0; i < setting("UKRT_CASES", 2000) / 2 && !HasFailure(); ++i)
    try_random_problem(setting("UKRT_SEED", 0) + i, {4, 20, 70});
}

TEST(Large, MatmulsOfManyBlocks) {
  for (uint64_t i = 0; i < setting("UKRT_CASES", 2000) / 10 && !HasFailure(); ++i) {
    try_random_problem(setting("UKRT_SEED", 0) + i, {8, 40, 500, 3000, 150'000});
  }
}

TEST(Matmul, SmallColumnMajorBAtEveryStride) {
  for (const iree_uk_kernel_t& tier : runnable_tiers()) {
    for (const char* name : {"s8", "bf16", "f32"}) {
      for (const Index k : {2, 4}) {
        for (Index stride = k; stride <= 9; ++stride) {
          Problem problem(type_named(name).flags, 5, 20, 9, 1);
          problem.p.k = k;
          problem.p.b = {problem.p.b.data, 1, stride};
          problem.p.cpu_data = &tier.cpu_bits;
          problem.run();
          problem.expect_right(300);
        }
      }
    }
  }
}

// Each operand ends at a guard page, and a dense one is read in pieces that run on into its next
// lines.
TEST(Matmul, DenseColumnMajorOperandsAtEveryEdge) {
  for (const iree_uk_kernel_t& tier : runnable_tiers()) {
    for (const char* name : {"f32", "f16", "bf16", "s8"}) {
      for (const Index n : {1, 3, 15, 17, 19, 35, 83}) {
        for (const Index k : {1, 2, 3, 5, 6, 17, 70}) {
          SCOPED_TRACE(testing::Message() << tier.tier << " " << name << " " << n << "x" << k);
          Problem problem(type_named(name).flags, 19, n, k, 1);
          problem.p.cpu_data = &tier.cpu_bits;
          problem.p.b = {problem.p.b.data, 1, k};
          problem.run();
          problem.expect_right(60);
          problem.p.a = {problem.p.a.data, 1, 19};
          problem.run();
          problem.expect_right(60);
        }
      }
    }
  }
}

// Narrow products take taller strips, and several at once. Threads may cut a kernel of any size at
// any row, so its strips of three rows or more must agree. Other kernels are cut only between
// tiles.
TEST(Matmul, NarrowProductsOfEveryHeight) {
  for (const iree_uk_kernel_t& tier : runnable_tiers()) {
    for (const Index n : {8, 13, 16}) {
      Problem problem(IREE_UK_FLAG_MMT4D_TYPE_F32F32F32, 43, n, 7, 1);
      problem.p.cpu_data = &tier.cpu_bits;
      const Weights weights = weights_for(problem.p);
      problem.p.weights = weights.get();
      problem.run();
      problem.expect_right(300);
      const auto* const first = static_cast<const float*>(problem.p.out.data);
      const std::vector<float> all(first, first + 43 * n);
      ukrt_matmul_plan_t plan;
      require(ukrt_matmul_query(&problem.p, &plan));
      const Index cell = plan.tile.M0 == 6 ? 1 : plan.tile.M0;  // six rows is of any size
      for (problem.p.m = 3; problem.p.m < 43; ++problem.p.m) {
        problem.run();
        problem.expect_right(40);
        EXPECT_TRUE(std::equal(first, first + problem.p.m / cell * cell * n, all.begin()))
            << tier.tier << " " << problem.p.m << "x" << n;
      }
    }
  }
}

// Its K loops stop to prefetch the next strip.
TEST(Large, ATallLhsFromMemory) {
  for (const Index n : {7, 40}) {
    Problem problem(IREE_UK_FLAG_MMT4D_TYPE_F32F32F32, 4003, n, 2501, 1);
    for (const iree_uk_kernel_t& tier : runnable_tiers()) {
      problem.p.cpu_data = &tier.cpu_bits;
      problem.run();
      problem.expect_right(50);
    }
  }
}

TEST(Matmul, EveryEdgeOnEveryTier) {
  for (const iree_uk_kernel_t& kernel : runnable_kernels())
    EXPECT_EQ(test_whole_matmuls(kernel), "") << name_of(kernel);
}

// Rows a power of two apart are read a few at a time, long columns far apart,
// and low strips sum in another order.
TEST(Large, FewRowsKeepTheirBitsHoweverTheyAreShared) {
  for (const iree_uk_kernel_t& tier : runnable_tiers()) {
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
  Problem problem(IREE_UK_FLAG_MMT4D_TYPE_F32F32F32, 520, 272, 1024, 1);
  problem.p.a = {problem.p.a.data, 1, 520};
  problem.p.m = 500;
  ukrt_matmul_plan_t plan;
  require(ukrt_matmul_query(&problem.p, &plan));
  ASSERT_NE(plan.flags & UKRT_PLAN_COPIES_A, 0U);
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

TEST(Matmul, WeightsGiveBackTheirValues) {
  uint64_t seed = 0;
  for (const iree_uk_kernel_t& tier : runnable_tiers()) {
    for (const Type& type : matmul_types()) {
      for (const Index n : {1, 3, 37, 150}) {
        Problem problem(type.flags, 1, n, is_block_scaled(type) ? 3 * block_depth_of(type) : 131,
                        ++seed, true);
        problem.p.cpu_data = &tier.cpu_bits;
        const Operand copy(problem.b.layout, problem.b.bits, false);
        const ukrt_matrix_t& b = problem.p.b;
        require(ukrt_weights_unpack(weights_for(problem.p).get(),
                                    {copy.buffer(), b.row_stride, b.column_stride}));
        for (const Index at : copy.layout.positions()) {
          ASSERT_EQ(read_bits(copy.bits, copy.buffer(), at), read_bits(copy.bits, b.data, at))
              << tier.tier << " " << type.name << " " << n;
        }
        EXPECT_TRUE(copy.bits == 4 || copy.gaps_intact());
      }
    }
  }
}

}  // namespace
}  // namespace harness
