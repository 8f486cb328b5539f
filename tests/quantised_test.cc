// The packs that make block-scaled operands.
#include <cmath>

#include "tests/support.h"
#include "tools/harness/plain.h"

namespace harness {
namespace {

constexpr Index kRows = 5;
constexpr Index kColumns = 75;  // the last of three blocks is short

// Quantises a matrix on each tier, and gives `check` each row's values and what they became.
void quantise(Element element, Index column_stride, const Product::Value& value,
              const std::function<void(Index, const std::vector<double>&,
                                       const std::vector<double>&)>& check) {
  for (const iree_uk_kernel_t& tier : runnable_tiers()) {
    SCOPED_TRACE(tier.tier);
    const Operand in({0, {kRows, kColumns}, {200, column_stride}, 0}, bits_of(element), false);
    const Operand out({0, {2, 4, 4, IREE_UK_BLOCK_BYTES_LHS}, {700, 0, 0, 0}, 0}, 8, false);
    for (Index i = 0; i < kRows * kColumns; ++i) {
      write(element, in.buffer(), in.layout.at(i / kColumns, i % kColumns),
            value(i / kColumns, i % kColumns));
    }
    const iree_uk_pack_params_t p = {
        in.buffer(),
        0,
        200,
        column_stride,
        out.buffer(),
        0,
        700,
        0,
        0,
        0,
        kRows,
        kColumns,
        2,
        4,
        4,
        IREE_UK_BLOCK_BYTES_LHS,
        0,
        element == Element::kF32 ? IREE_UK_FLAG_PACK_TYPE_F32Q8 : IREE_UK_FLAG_PACK_TYPE_BF16Q8,
        &tier.cpu_bits};
    require(iree_uk_pack(&p));
    EXPECT_TRUE(out.gaps_intact());
    for (Index row = 0; row < 8; ++row) {
      std::vector<double> values(128);
      for (Index k = 0; row < kRows && k < kColumns; ++k)
        values[static_cast<size_t>(k)] = read(element, in.buffer(), in.layout.at(row, k));
      check(row, values, read_line(Element::kLhsBlock, out.buffer(), out.layout, row));
    }
  }
}

TEST(Quantise, ErrsByHalfAStepAtAnyScale) {
  for (const Element element : {Element::kF32, Element::kBf16}) {
    for (const double scale : {0.0, 1e-35, 1.0, 3e38}) {
      for (const Index column_stride : {1, 2}) {
        quantise(
            element, column_stride,
            [&](Index row, Index k) {
              return scale * std::sin(static_cast<double>(row * 100 + k));
            },
            [](Index, const auto& values, const auto& rounded) {
              for (size_t k = 0; k < values.size(); ++k) {
                double largest = 0;
                for (size_t i = k / 32 * 32; i < k / 32 * 32 + 32; ++i)
                  largest = std::max(largest, std::abs(values[i]));
                ASSERT_NEAR(rounded[k], values[k], largest / 253.9) << k;
              }
            });
      }
    }
  }
}

TEST(Quantise, NanOrInfinityMarksOnlyItsBlock) {
  for (const double bad : {double{NAN}, HUGE_VAL, -HUGE_VAL}) {
    quantise(
        Element::kF32, 1, [&](Index row, Index k) { return row == 2 && k == 40 ? bad : 1; },
        [](Index row, const auto&, const auto& rounded) {
          for (size_t k = 0; k < rounded.size(); ++k)
            ASSERT_EQ(std::isnan(rounded[k]), row == 2 && k / 32 == 1);
        });
  }
}

TEST(Repack, KeepsEveryBitOfGgufBlocks) {
  for (const Type& type : {type_named("q4_0"), type_named("q8_0")}) {
    for (const Index n0 : {8, 16}) {
      const Index block = run_of(type.rhs, 0);
      const Operand in({0, {19, 3 * block}, {3 * block + 1, 1}, 0}, 8, false);
      const Operand out({0, {3, 3, n0, block}, {3 * n0 * block, 0, 0, 0}, 0}, 8, false);
      Random random(1);
      in.randomise(Element::kU8, random);
      auto p = dense_pack(type.rhs == Element::kQ4Block ? IREE_UK_FLAG_PACK_TYPE_GGUF_Q4_0
                                                        : IREE_UK_FLAG_PACK_TYPE_GGUF_Q8_0,
                          19, 3 * block, n0, block);
      p.in_buffer = in.buffer();
      p.in_stride0 += 1;
      p.out_buffer = out.buffer();
      p.out_size0 = 3;
      require(iree_uk_pack(&p));
      EXPECT_TRUE(out.gaps_intact());
      for (Index i = 0; i < 3 * n0 * 3 * block; ++i) {
        const Index column = i / (3 * block);
        const Index byte = i % block;
        const Index j = column % n0;
        const Index within = byte < 2 ? (block - 2) * n0 + 2 * j + byte
                                      : ((byte - 2) / 4 * n0 + j) * 4 + (byte - 2) % 4;
        ASSERT_EQ(
            read_bits(8, out.buffer(), out.layout.at(column / n0, i / block % 3) + within),
            column < 19 ? read_bits(8, in.buffer(), in.layout.at(column, i % (3 * block))) : 0)
            << i;
      }
    }
  }
}

}  // namespace
}  // namespace harness
