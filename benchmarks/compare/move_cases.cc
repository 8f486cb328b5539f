// pack and unpack beside memcpy and IREE, and fill beside memset.
#include <algorithm>

#include "benchmarks/compare/compare.h"

namespace compare {
namespace {

struct TileMove {
  const char* role;
  Element element;
  uint32_t transposes;
  Index rows, columns;
  bool packs;
};

void compare_move(const Comparison& comparison, const TileMove& move, Index rows, Index columns,
                  Index column_stride = 1) {
  const std::string group = column_stride > 1 ? "inner-strided pack"
                            : rows < 128      ? "small pack and unpack"
                                              : "pack and unpack";
  const std::string name = std::string(move.role) + " " + std::to_string(bits_of(move.element)) +
                           "-bit " + std::to_string(move.rows) + "x" +
                           std::to_string(move.columns) + " of " + std::to_string(rows) + "x" +
                           std::to_string(columns) +
                           (column_stride > 1 ? " stride " + std::to_string(column_stride) : "");
  if (!comparison.wants(group, name)) return;
  iree_uk_pack_params_t p = dense_pack(move_type_of(move.element) | move.transposes, rows, columns,
                                       move.rows, move.columns);
  p.in_stride0 *= column_stride;
  p.in_stride1 = column_stride;
  const PackWorkload work(p, move.element);
  Case timed = {
      group, name, move.packs ? "pack" : "unpack", "GB/s", static_cast<double>(work.bytes()), {},
      {},    {}};
  timed.contenders = {{"ukrt", repeated([&] {
                         move.packs ? iree_uk_pack(&work.pack) : iree_uk_unpack(&work.unpack);
                       })}};
  timed.contenders.push_back(move.packs ? comparison.as_before("pack", work.pack)
                                        : comparison.as_before("unpack", work.unpack));
  if (comparison.iree && move.packs)
    timed.contenders.push_back({"IREE", comparison.iree->pack(work.pack)});
  if (comparison.iree && !move.packs && bits_of(move.element) > 8)
    timed.contenders.push_back({"IREE", comparison.iree->unpack(work.unpack)});
  timed.verify = [&](const Work& run) { work.check(move.packs, run); };
  timed.roofs = {{copy_work((move.packs ? work.tiles : work.matrix).begin(),
                            (move.packs ? work.matrix : work.tiles).begin(), work.bytes()),
                  1}};
  comparison.run(timed);
}

void compare_fill(const Comparison& comparison, const std::string& name, iree_uk_fill_params_t p,
                  Index extent) {
  if (!comparison.wants("fill", name)) return;
  const Pages buffer = arena(static_cast<size_t>(2 * extent));
  p.out_buffer = buffer.begin();
  p.value = 0x0102;
  p.flags = IREE_UK_FLAG_FILL_TYPE_BF16;
  const Index count = p.size0 * p.size1 * p.size2 * p.size3 * p.inner_size;
  const auto verify = [&](const Work& run) {
    buffer.spoil();
    run(1);
    const auto* const halves = reinterpret_cast<const uint16_t*>(buffer.begin());
    if (std::count(halves, halves + extent, 0x0102) != count)
      throw std::runtime_error("the fill is wrong");
  };
  comparison.run({"fill",
                  name,
                  "fill",
                  "GB/s",
                  2 * static_cast<double>(count),
                  {{"ukrt", repeated([&] { iree_uk_fill(&p); })}, comparison.as_before("fill", p)},
                  verify,
                  {{set_work(buffer.begin(), static_cast<size_t>(2 * count)), 1}}});
}

}  // namespace

void compare_moves(const Comparison& comparison) {
  using enum Element;
  constexpr uint32_t kBoth = IREE_UK_FLAG_PACK_TRANSPOSE_INNER | IREE_UK_FLAG_PACK_TRANSPOSE_OUTER;
  std::vector<TileMove> moves;
  for (const Index side : {16, 8}) {
    for (const auto& [element, k0] :
         {std::pair{kF32, 1}, {kF16, 1}, {kBf16, 2}, {kS8, 2}, {kS8, 4}}) {
      moves.push_back({"lhs", element, 0, side, k0, true});
      moves.push_back({"rhs", element, kBoth, k0, side, true});
    }
    for (const Element element : {kF32, kBf16}) {
      moves.push_back({"out", element, 0, side, side, false});
      moves.push_back({"transposed out", element, kBoth, side, side, false});
    }
  }
  moves.push_back({"accumulator", kF32, 0, 16, 16, true});
  moves.push_back({"out", kF32, 0, 8, 4, false});
  for (const TileMove& move : moves) {
    for (const auto& [rows, columns] : {std::pair{256, 256}, {1001, 777}, {2048, 2048}})
      compare_move(comparison, move, rows, columns);
  }
  // As IREE's compiler calls them: an unpack for each tile, and packs of blocks.
  for (const Index size : {16, 64}) {
    compare_move(comparison, {"lhs", kF32, 0, 16, 1, true}, size, size);
    compare_move(comparison, {"rhs", kBf16, kBoth, 2, 16, true}, size, size);
    compare_move(comparison, {"out", kF32, 0, 16, 16, false}, size, size);
  }
  for (const Index stride : {2, 64}) {
    compare_move(comparison, {"lhs", kF32, 0, 16, 1, true}, 128, 256, stride);
    compare_move(comparison, {"lhs", kBf16, 0, 16, 2, true}, 128, 256, stride);
  }

  for (const Index bytes : {16 << 10, 256 << 10, 8 << 20, 128 << 20}) {
    compare_fill(comparison, std::to_string(bytes >> 10) + " KiB",
                 {nullptr, 0, 0, 0, 0, 0, 1, 1, 1, 1, bytes / 2, 0, 0, nullptr}, bytes / 2);
  }
  compare_fill(comparison, "window of 4x4 tiles",
               {nullptr, 8 * 512 + 256, 16384, 16384, 512, 16, 1, 1, 16, 16, 16, 0, 0, nullptr},
               16384);
}

}  // namespace compare
