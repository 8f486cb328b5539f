#include "tools/harness/trials.h"

#include <algorithm>

#include "tools/harness/calls.h"
#include "tools/harness/reference.h"

namespace harness {
namespace {

int bits_of_move_type(uint32_t flags) {
  const uint32_t type = flags & IREE_UK_FLAG_PACK_TYPE_MASK;
  if (type == IREE_UK_FLAG_PACK_TYPE_I8I8) return 8;
  return type == IREE_UK_FLAG_PACK_TYPE_F16F16 || type == IREE_UK_FLAG_PACK_TYPE_BF16BF16 ? 16 : 32;
}

uint32_t low_bits(uint64_t value, int bits) {
  return static_cast<uint32_t>(value & ((uint64_t{1} << bits) - 1));
}

std::string place(Index row, Index column) {
  return "element (" + std::to_string(row) + ", " + std::to_string(column) + "): ";
}

template <class Params, class Verify>
Outcome run_and_verify(int (*op)(const Params*), const Params& p, const Operand& out,
                       Verify verify) {
  const std::vector<uint8_t> before = out.bytes();
  const int status = op(&p);
  if (status != 0)
    return {status, out.bytes() == before ? "" : "a refused call wrote to its output"};
  if (!out.gaps_intact()) return {0, "a byte outside the output's elements changed"};
  return {0, verify()};
}

// Compares a matrix with its tiles. Tiles beyond the matrix must hold `padding`, if it is given.
std::string compare_tiles(const Operand& plain, const Operand& tiled, const uint64_t* padding) {
  const Layout& tiles = tiled.layout;
  const Index rows = tiles.sizes[0] * tiles.sizes[2];
  const Index columns = tiles.sizes[1] * tiles.sizes[3];
  if (rows < plain.layout.sizes[0] || columns < plain.layout.sizes[1])
    return "tiles that are too few were accepted";
  for (Index r = 0; r < rows; ++r) {
    for (Index c = 0; c < columns; ++c) {
      const bool inside = r < plain.layout.sizes[0] && c < plain.layout.sizes[1];
      if (!inside && padding == nullptr) continue;
      const uint32_t want = inside ? read_bits(plain.bits, plain.buffer(), plain.layout.at(r, c))
                                   : low_bits(*padding, plain.bits);
      if (read_bits(tiled.bits, tiled.buffer(), tiles.at_tiled(r, c)) != want)
        return place(r, c) + "differs";
    }
  }
  return {};
}

}  // namespace

Outcome trial(iree_uk_mmt4d_params_t p, uint64_t seed) {
  Random random(seed);
  const Type& type = type_of(p.flags);
  const Operand lhs(lhs_layout(p), bits_of(type.lhs), random.one_in(3));
  const Operand rhs(rhs_layout(p), bits_of(type.rhs), random.one_in(3));
  const Operand out(out_layout(p), bits_of(type.out), random.one_in(3));
  p.lhs_buffer = lhs.buffer();
  p.rhs_buffer = rhs.buffer();
  p.out_buffer = out.buffer();
  randomise_inputs(p, random);
  const bool accumulate = (p.flags & IREE_UK_FLAG_MMT4D_ACCUMULATE) != 0;
  if (accumulate) out.randomise(type.out, random);
  const Index rows = p.M * p.M0;
  const Index columns = p.N * p.N0;
  std::vector<double> old(static_cast<size_t>(rows * columns));
  for (Index i = 0; accumulate && i < rows * columns; ++i) {
    old[static_cast<size_t>(i)] =
        read(type.out, p.out_buffer, out.layout.at_tiled(i / columns, i % columns));
  }
  return run_and_verify(iree_uk_mmt4d, p, out, [&]() -> std::string {
    std::vector<std::vector<double>> lhs_rows;
    lhs_rows.reserve(static_cast<size_t>(rows));
    for (Index r = 0; r < rows; ++r)
      lhs_rows.push_back(read_line(type.lhs, p.lhs_buffer, lhs.layout, r));
    for (Index c = 0; c < columns; ++c) {
      const std::vector<double> rhs_column = read_line(type.rhs, p.rhs_buffer, rhs.layout, c);
      for (Index r = 0; r < rows; ++r) {
        const std::string fault =
            judge_sum(p.flags, lhs_rows[static_cast<size_t>(r)], rhs_column,
                      old[static_cast<size_t>(r * columns + c)],
                      read(type.out, p.out_buffer, out.layout.at_tiled(r, c)));
        if (!fault.empty()) return place(r, c) + fault;
      }
    }
    return {};
  });
}

Outcome trial(iree_uk_pack_params_t p, uint64_t seed, Direction direction) {
  Random random(seed);
  const int bits = bits_of_move_type(p.flags);
  const Operand plain(plain_layout(p), bits, random.one_in(3));
  const Operand tiled(tiled_layout(p), bits, random.one_in(3));
  p.in_buffer = plain.buffer();
  p.out_buffer = tiled.buffer();
  if (direction == Direction::kPack) {
    plain.randomise(Element::kS32, random);
    return run_and_verify(iree_uk_pack, p, tiled,
                          [&] { return compare_tiles(plain, tiled, &p.padding_value); });
  }
  tiled.randomise(Element::kS32, random);
  return run_and_verify(iree_uk_unpack, inverse_of(p), plain,
                        [&] { return compare_tiles(plain, tiled, nullptr); });
}

Outcome trial(iree_uk_fill_params_t p, uint64_t seed) {
  const int bits = bits_of_move_type(p.flags);
  const Operand out({p.out_offset,
                     {p.size0, p.size1, p.size2, p.size3, p.inner_size},
                     {p.out_stride0, p.out_stride1, p.out_stride2, p.out_stride3, 1},
                     p.flags},
                    bits, Random(seed).one_in(3));
  p.out_buffer = out.buffer();
  return run_and_verify(iree_uk_fill, p, out, [&] {
    const auto filled = [&](Index at) {
      return read_bits(bits, p.out_buffer, at) == low_bits(p.value, bits);
    };
    return std::ranges::all_of(out.layout.positions(), filled) ? "" : "an element was not filled";
  });
}

}  // namespace harness
