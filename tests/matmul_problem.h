// A whole matmul on random operands, for the tests of it.
#pragma once

#include <memory>

#include "tests/support.h"
#include "tools/harness/plain.h"

namespace harness {

using Weights = std::unique_ptr<ukrt_weights_t, decltype(&ukrt_weights_destroy)>;

inline Weights weights_for(const ukrt_matmul_params_t& p) {
  constexpr uint32_t kFlags = IREE_UK_FLAG_MMT4D_TYPE_MASK | IREE_UK_FLAG_LITERAL_STRIDES |
                              IREE_UK_FLAG_MMT4D_ROUND_EACH_STEP;
  ukrt_weights_t* weights = nullptr;
  require(ukrt_weights_create(p.flags & kFlags, p.b, p.k, p.n, p.cpu_data, &weights));
  return {weights, ukrt_weights_destroy};
}

// Row-major, column-major, padded, reversed or with no unit stride, if `varied`.
inline Layout layout_for(Random& random, bool varied, Index count, Index rows, Index columns) {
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
    // Only a caller who says so may give GGUF blocks that are not in rows.
    if (is_block_scaled(type_of(flags))) p.flags |= IREE_UK_FLAG_LITERAL_STRIDES;
    for (Index i = 0; i < count; ++i) randomise_inputs(item(i), random);
  }

  [[nodiscard]] ukrt_matmul_params_t item(Index i) const { return item_of(p, batch, i); }

  // From the same old output each time, which is all NaN unless it is added to.
  std::vector<uint8_t> run() {
    Random old_values(7);
    const Element element = type_of(p.flags).out;
    old.clear();
    out.spoil();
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

inline void run_in_reverse(void* calls, void (*task)(void*, size_t), void* argument, size_t count) {
  if (calls != nullptr) *static_cast<size_t*>(calls) += count;
  while (count-- > 0) task(argument, count);
}

}  // namespace harness
