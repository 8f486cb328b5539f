#include "tests/random_calls.h"

#include <algorithm>
#include <numeric>

#include "tools/harness/calls.h"

namespace harness {
namespace {

const iree_uk_kernel_t& pick(Random& random, const std::vector<iree_uk_kernel_t>& kernels) {
  return kernels[static_cast<size_t>(random.between(0, static_cast<Index>(kernels.size()) - 1))];
}

const uint64_t* random_cpu(Random& random) {
  static const std::vector<iree_uk_kernel_t> kTiers = runnable_tiers();
  return random.one_in(2) ? nullptr : &pick(random, kTiers).cpu_bits;
}

Index random_size(Random& random, Index largest) {
  return random.one_in(30)
             ? 0
             : random.between(1, random.one_in(3) ? largest : std::min<Index>(largest, 3));
}

struct Freedom {
  size_t fixed = 0;    // how many last dimensions stay dense
  Index multiple = 1;  // of the other strides
  bool may_overlap = false;
  Index run = 1;  // elements inside the last dimension
};

// Nests the dimensions in any order, with gaps, reversals and, where allowed, broadcasts.
void randomise_strides(Random& random, const std::vector<Index>& sizes,
                       const std::vector<Index*>& strides, Freedom freedom, uint32_t flags) {
  const bool literal = (flags & IREE_UK_FLAG_LITERAL_STRIDES) != 0;
  const bool dense = random.one_in(4);
  const size_t free = sizes.size() - freedom.fixed;
  std::vector<size_t> order(sizes.size());
  std::iota(order.begin(), order.end(), 0);
  for (size_t d = 1; d < free && !dense; ++d) {
    if (random.one_in(2))
      std::swap(order[d], order[static_cast<size_t>(random.between(0, static_cast<Index>(d)))]);
  }
  Index extent = freedom.run;
  for (size_t place = sizes.size(); place-- > 0;) {
    const size_t d = order[place];
    const bool varies = place < free && !dense;
    if (varies && random.one_in(3)) extent += random.between(1, 3) * freedom.multiple;
    *strides[d] = varies && random.one_in(5) ? -extent : extent;
    if (varies && freedom.may_overlap && random.one_in(8)) {
      *strides[d] = random.between(literal ? 0 : 1, 2) * freedom.multiple;
    }
    if (dense && !literal && d > 0) *strides[d] = 0;
    extent *= std::max<Index>(sizes[d], 1);
  }
}

uint32_t random_flag(Random& random, uint32_t flag) { return random.one_in(2) ? flag : 0; }

// Sometimes moves one field a little, which often makes the call invalid.
bool leave_or_nudge(Random& random, std::initializer_list<Index*> fields) {
  if (!random.one_in(6)) return true;
  Index& field = *random.pick(fields);
  field =
      random.one_in(2) ? random.between(0, 3) : std::max<Index>(field + random.between(-2, 2), 0);
  return false;
}

}  // namespace

iree_uk_mmt4d_params_t random_mmt4d(Random& random, bool& valid) {
  static const std::vector<iree_uk_kernel_t> kKernels = runnable_kernels();
  const iree_uk_kernel_t& kernel = pick(random, kKernels);
  const Type& type = type_of(kernel.flags);
  const bool blocks = is_block_scaled(type);
  const Index multiple = bits_of(type.rhs) == 4 ? 2 : 1;
  iree_uk_tile_t tile = kernel.tile;
  if (random.one_in(4)) tile.M0 = static_cast<int32_t>(random.between(1, 20));
  if (!blocks && random.one_in(6))
    tile.N0 = random.one_in(2) ? 2 * tile.N0 : static_cast<int32_t>(random.between(1, 35));
  if (!blocks && random.one_in(8)) tile.K0 = static_cast<int32_t>(random.between(1, 9) * multiple);
  const uint32_t flags = kernel.flags | random_flag(random, IREE_UK_FLAG_MMT4D_ACCUMULATE) |
                         random_flag(random, IREE_UK_FLAG_LITERAL_STRIDES) |
                         random_flag(random, IREE_UK_FLAG_MMT4D_SKIP_INTERMEDIATE_ROUNDINGS);
  const Index m = random_size(random, 4);
  const Index n = random_size(random, 8);
  const Index k =
      random_size(random, std::max<Index>(300 / tile.K0 / std::max<Index>(m * n / 2, 1), 3));
  auto p =
      dense_mmt4d(flags, tile, m, n, k, random.one_in(2) ? &kernel.cpu_bits : random_cpu(random));

  const bool in_place = blocks || !random.one_in(4);
  const size_t runs = in_place ? 1 : 0;
  randomise_strides(random, {m, k, p.M0, run_of(type.lhs, p.K0)},
                    {&p.lhs_stride0, &p.lhs_stride1, &p.lhs_stride2, &p.lhs_stride3},
                    {runs, 1, !blocks}, flags);
  const bool pairs_across = multiple == 2 && !in_place && p.N0 % 2 == 0 && random.one_in(2);
  if (pairs_across) {
    randomise_strides(random, {n, k, p.K0, p.N0},
                      {&p.rhs_stride0, &p.rhs_stride1, &p.rhs_stride3, &p.rhs_stride2},
                      {1, 2, false}, IREE_UK_FLAG_LITERAL_STRIDES);
  } else {
    randomise_strides(random, {n, k, p.N0, run_of(type.rhs, p.K0)},
                      {&p.rhs_stride0, &p.rhs_stride1, &p.rhs_stride2, &p.rhs_stride3},
                      {in_place ? 2 : static_cast<size_t>(multiple - 1), multiple, !blocks}, flags);
  }
  randomise_strides(random, {m, n, p.M0, p.N0},
                    {&p.out_stride0, &p.out_stride1, &p.out_stride2, &p.out_stride3}, {runs},
                    flags);
  p.lhs_offset = random.between(-9, 99);
  p.rhs_offset = random.between(-9, 99) * multiple;
  p.out_offset = random.between(-9, 99);
  // Blocks that overlap could not all be filled with valid values.
  valid =
      blocks
          ? leave_or_nudge(random, {&p.out_stride0, &p.out_stride1, &p.out_stride2, &p.out_stride3})
          : leave_or_nudge(random, {&p.M, &p.N, &p.K, &p.lhs_stride1, &p.lhs_stride3, &p.rhs_offset,
                                    &p.rhs_stride0, &p.rhs_stride2, &p.rhs_stride3, &p.out_stride0,
                                    &p.out_stride1, &p.out_stride2, &p.out_stride3});
  return p;
}

iree_uk_pack_params_t random_pack(Random& random, bool is_for_unpack, bool& valid) {
  const auto tile_size = [&] {
    return random.one_in(5) ? random.between(1, 40) : Index{1} << random.between(0, 5);
  };
  const auto size = [&] {
    return random.one_in(30) ? 0 : random.between(1, random.pick<Index>({8, 40, 90}));
  };
  const uint32_t flags = static_cast<uint32_t>(random.between(1, 5)) |
                         random_flag(random, IREE_UK_FLAG_PACK_TRANSPOSE_INNER) |
                         random_flag(random, IREE_UK_FLAG_PACK_TRANSPOSE_OUTER) |
                         random_flag(random, IREE_UK_FLAG_LITERAL_STRIDES);
  Index sizes[] = {size(), size(), tile_size(), tile_size()};
  const bool is_simple = random.one_in(3);  // whole tiles, often of dense operands, have a shortcut
  for (int d = 0; d < 2 && is_simple; ++d)
    sizes[d] = tiles_for(sizes[d], sizes[d + 2]) * sizes[d + 2];
  auto p = dense_pack(flags, sizes[0], sizes[1], sizes[2], sizes[3], random_cpu(random));
  if (random.one_in(6)) ++*random.pick({&p.out_size0, &p.out_size1});
  randomise_strides(random, {p.in_size0, p.in_size1}, {&p.in_stride0, &p.in_stride1},
                    {is_simple ? 1U : 0U, 1, !is_for_unpack}, flags);
  randomise_strides(random, {p.out_size0, p.out_size1, p.out_size2, p.out_size3},
                    {&p.out_stride0, &p.out_stride1, &p.out_stride2, &p.out_stride3},
                    {is_simple ? 3 : random.pick<size_t>({0, 2, 3}), 1, is_for_unpack}, flags);
  p.in_offset = random.between(-9, 99);
  p.out_offset = random.between(-9, 99);
  p.padding_value = random.next();
  valid = leave_or_nudge(random, {&p.in_size0, &p.in_size1, &p.in_stride0, &p.in_stride1,
                                  &p.out_size0, &p.out_size1, &p.out_size2, &p.out_size3,
                                  &p.out_stride0, &p.out_stride1, &p.out_stride2, &p.out_stride3});
  return p;
}

iree_uk_fill_params_t random_fill(Random& random, bool& valid) {
  iree_uk_fill_params_t p = {};
  for (Index* size : {&p.size0, &p.size1, &p.size2, &p.size3}) *size = random_size(random, 4);
  p.inner_size = random_size(random, random.pick<Index>({20, 400}));
  p.flags = static_cast<uint32_t>(random.between(1, 5));
  p.flags |= random_flag(random, IREE_UK_FLAG_LITERAL_STRIDES);
  randomise_strides(random, {p.size0, p.size1, p.size2, p.size3},
                    {&p.out_stride0, &p.out_stride1, &p.out_stride2, &p.out_stride3},
                    {0, 1, false, std::max<Index>(p.inner_size, 1)}, p.flags);
  p.out_offset = random.between(-9, 99);
  p.value = random.next();
  p.cpu_data = random_cpu(random);
  valid = leave_or_nudge(
      random, {&p.size1, &p.size3, &p.inner_size, &p.out_stride0, &p.out_stride2, &p.out_stride3});
  return p;
}

}  // namespace harness
