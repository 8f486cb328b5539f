// The struct ABI on the model, against the reference that the CPU back ends are tested with.
#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "tests/aie2/layouts.h"
#include "tools/aie2_model/intrinsics.h"
#include "tools/harness/operand.h"
#include "tools/harness/trials.h"

namespace harness {
namespace {

using Params = iree_uk_mmt4d_params_t;

TEST(Aie2Mmt4d, ListsItsKernels) {
  std::string names;
  for (const iree_uk_kernel_t& kernel : all_kernels()) names += name_of(kernel) + " ";
  EXPECT_EQ(
      names,
      "aie2_bf16bf16bf16_4x4x8 aie2_bf16_4x4x8 aie2_s8_4x8x8 aie2_s8s4_4x8x16 aie2_s16_4x4x4 ");
}

TEST(Aie2Mmt4d, IsRightOnEachSideOfEveryBlockEdgeInEveryLayout) {
  Random random(1);
  for (const iree_uk_kernel_t& kernel : all_kernels()) {
    for (const Index m : {0, 1, 3, 4, 5, 9}) {
      for (const Index n : {0, 1, 2, 3, 5}) {
        for (const Index k : {0, 1, 3}) {
          const uint32_t flags =
              kernel.flags | (random.one_in(2) ? IREE_UK_FLAG_MMT4D_ACCUMULATE : 0);
          const Params dense = dense_mmt4d(flags, kernel.tile, m, n, k);
          Params windows = dense;
          make_windows(windows);
          Params reversed = windows;
          reversed.lhs_stride0 *= -1;
          reversed.rhs_stride1 *= -1;
          reversed.out_stride1 *= -1;
          for (const Params& p : {dense, windows, reversed, with_k_major_rhs(windows),
                                  with_column_major_tiles(dense, 1)}) {
            ASSERT_EQ(trial(p, random.next()).failure(), "")
                << name_of(kernel) << " on " << m << "x" << n << "x" << k;
          }
        }
      }
    }
  }
}

// Full-range data makes s16's sums wrap and gives s4 a -8, so saturation would show too.
TEST(Aie2Mmt4d, IgnoresAndRestoresTheCallersModes) {
  for (const unsigned rounding : {0, 1, 2, 3, 8, 9, 10, 11, 12, 13}) {
    for (const unsigned saturation : {0, 1, 3}) {
      set_rnd(rounding);
      set_satmode(saturation);
      for (const iree_uk_kernel_t& kernel : all_kernels()) {
        EXPECT_EQ(trial(dense_mmt4d(kernel.flags, kernel.tile, 2, 3, 4), rounding).failure(), "");
      }
      EXPECT_EQ(get_rnd(), rounding);
      EXPECT_EQ(get_sat(), saturation);
    }
  }
  set_rnd(rnd_floor);
  clr_sat();
}

TEST(Aie2Mmt4d, RefusesWhatItCannotDoAndWritesNothing) {
  const auto expect = [](int status, void (*spoil)(Params&)) {
    Params p = dense_mmt4d(IREE_UK_FLAG_MMT4D_TYPE_BF16BF16BF16, {4, 4, 8}, 2, 3, 4);
    make_windows(p);
    spoil(p);
    const Outcome outcome = trial(p, 1);
    EXPECT_EQ(outcome.status, status);
    EXPECT_EQ(outcome.fault, "");
  };
  constexpr int kUnsupported = IREE_UK_STATUS_UNSUPPORTED;
  expect(kUnsupported, [](Params& p) { p.flags = IREE_UK_FLAG_MMT4D_TYPE_F32F32F32; });
  expect(kUnsupported, [](Params& p) { p.flags |= IREE_UK_FLAG_MMT4D_ROUND_EACH_STEP; });
  expect(kUnsupported, [](Params& p) { p.M0 = 2; });
  expect(kUnsupported, [](Params& p) { p.N0 = 2; });
  expect(kUnsupported, [](Params& p) { p.K0 = 4; });
  expect(kUnsupported, make_lhs_row_major);
  expect(kUnsupported, make_out_row_major);
  expect(kUnsupported, [](Params& p) { p.rhs_stride2 = 16; });
  expect(IREE_UK_STATUS_OUTPUT_OVERLAPS, [](Params& p) { p.out_stride0 = 16; });
  EXPECT_EQ(iree_uk_mmt4d(nullptr), IREE_UK_STATUS_NULL_POINTER);
}

TEST(Aie2Mmt4d, RefusesEachMisalignedOffsetAndStride) {
  const Pages inputs(1 << 14);
  const Pages out(1 << 14);
  std::fill(inputs.begin(), inputs.end(), 1);
  for (Index Params::* const field :
       {&Params::lhs_offset, &Params::lhs_stride0, &Params::lhs_stride1, &Params::rhs_offset,
        &Params::rhs_stride0, &Params::rhs_stride1, &Params::out_offset, &Params::out_stride0,
        &Params::out_stride1}) {
    Params p = dense_mmt4d(IREE_UK_FLAG_MMT4D_TYPE_S8S8S32, {4, 8, 8}, 2, 3, 4);
    make_windows(p);
    p.lhs_buffer = p.rhs_buffer = inputs.begin();
    p.out_buffer = out.begin();
    p.*field += 4;
    EXPECT_EQ(iree_uk_mmt4d(&p), IREE_UK_STATUS_MISALIGNED);
  }
  EXPECT_EQ(std::count(out.begin(), out.end(), 0), out.end() - out.begin());
}

// The numbers of the 32-byte pieces in a matrix of 64-byte tiles. The strides count pieces too.
std::set<Index> pieces_of(Index first, Index rows, Index down, Index cols, Index across) {
  std::set<Index> pieces;
  for (Index at = 0; at < rows * cols * 2; ++at) {
    pieces.insert(first + at / 2 / cols * down + at / 2 % cols * across + at % 2);
  }
  return pieces;
}

TEST(Aie2Mmt4d, RefusesAnOutputExactlyIfItSharesMemoryWithAnInput) {
  const Pages shared(1 << 14), apart(1 << 14);
  Random random(4);
  int refusals = 0, interleaved = 0;
  for (int round = 0; round < 400; ++round) {
    const uint32_t flags = IREE_UK_FLAG_MMT4D_TYPE_BF16BF16F32 | IREE_UK_FLAG_LITERAL_STRIDES;
    const Index m = random.between(1, 3), n = random.between(1, 3), k = random.between(1, 3);
    const Index first = random.between(170, 230);
    const Index down = random.between(-20, 20), across = random.between(-20, 20);
    const Index out_down = random.pick<Index>({-18, 18}), out_across = random.pick<Index>({-5, 5});
    const bool is_lhs = random.one_in(2);
    // clang-format off
    const Params p = {
        (is_lhs ? shared : apart).begin(), first * 16, down * 16, across * 16, 8, 1,
        (is_lhs ? apart : shared).begin(), first * 16, down * 16, across * 16, 8, 1,
        shared.begin(), Index{200} * 8, out_down * 8, out_across * 8, 4, 1,
        m, n, k, 4, 4, 8, flags, nullptr};
    // clang-format on
    const std::set<Index> in = pieces_of(first, is_lhs ? m : n, down, k, across);
    const std::set<Index> out = pieces_of(200, m, out_down, n, out_across);
    const bool meet = std::ranges::any_of(in, [&](Index piece) { return out.contains(piece); });
    ASSERT_EQ(iree_uk_mmt4d(&p), meet ? IREE_UK_STATUS_OUTPUT_IS_INPUT : IREE_UK_STATUS_OK)
        << round;
    refusals += meet ? 1 : 0;
    interleaved += !meet && *in.begin() < *out.rbegin() && *out.begin() < *in.rbegin() ? 1 : 0;
  }
  EXPECT_GT(refusals, 40);
  EXPECT_GT(interleaved, 40);
}

TEST(Aie2Pack, RefusesToWorkInPlace) {
  const Pages memory(1 << 12);
  iree_uk_pack_params_t p = dense_pack(IREE_UK_FLAG_PACK_TYPE_I8I8, 8, 16, 4, 8);
  p.in_buffer = p.out_buffer = memory.begin();
  p.out_offset = 127;
  EXPECT_EQ(iree_uk_pack(&p), IREE_UK_STATUS_OUTPUT_IS_INPUT);
  p.out_offset = 128;
  EXPECT_EQ(iree_uk_pack(&p), IREE_UK_STATUS_OK);
}

constexpr uint32_t kMoveTypes[] = {IREE_UK_FLAG_FILL_TYPE_I8, IREE_UK_FLAG_FILL_TYPE_BF16,
                                   IREE_UK_FLAG_FILL_TYPE_F32};
constexpr uint64_t kValue = 0x1122334455667788;

TEST(Aie2Fill, WritesAlignedRunsOfAnyLength) {
  uint64_t seed = 0;
  while (!Random(seed).one_in(3)) ++seed;  // the trial then starts its output on a page
  for (const uint32_t type : kMoveTypes) {
    for (const Index run : {0, 1, 7, 32, 45, 64}) {
      const iree_uk_fill_params_t strided = {nullptr, 32, -4096, 1024, 256,    64,   2,
                                             3,       4,  3,     run,  kValue, type, nullptr};
      const iree_uk_fill_params_t dense = {nullptr, 0, 4096, 0,   0,      0,    2,
                                           3,       4, 3,    run, kValue, type, nullptr};
      EXPECT_EQ(trial(strided, seed).failure(), "") << run;
      EXPECT_EQ(trial(dense, seed).failure(), "") << run;
    }
    const Outcome skewed =
        trial(iree_uk_fill_params_t{nullptr, 0, 36, 0, 0, 0, 2, 1, 1, 1, 32, kValue, type, nullptr},
              seed);
    EXPECT_EQ(skewed.status, IREE_UK_STATUS_MISALIGNED);
    EXPECT_EQ(skewed.fault, "");
  }
}

TEST(Aie2Pack, PadsTransposesAndUnpacks) {
  Random random(2);
  for (const uint32_t type : kMoveTypes) {
    for (const uint32_t transposes : {0x000U, 0x100U, 0x200U, 0x300U}) {
      for (int round = 0; round < 8; ++round) {
        iree_uk_pack_params_t p = dense_pack(type | transposes, random.between(0, 19),
                                             random.between(0, 27), 4, random.pick<Index>({3, 8}));
        p.padding_value = kValue;
        p.in_offset = random.between(0, 5);
        p.in_stride1 = random.between(1, 2);
        p.in_stride0 = p.in_size1 * p.in_stride1 + random.between(0, 3);
        p.out_size0 += random.between(0, 1);
        EXPECT_EQ(trial(p, random.next()).failure(), "");
        EXPECT_EQ(trial(p, random.next(), Direction::kUnpack).failure(), "");
      }
    }
  }
  iree_uk_pack_params_t too_few = dense_pack(IREE_UK_FLAG_PACK_TYPE_I8I8, 9, 17, 4, 8);
  --too_few.out_size0;
  EXPECT_EQ(trial(too_few, 1).status, IREE_UK_STATUS_TILES_DO_NOT_COVER);
}

}  // namespace
}  // namespace harness
