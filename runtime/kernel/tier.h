// A tier is all that one instruction set offers. Each file in arch/ defines one, as a constant.
#pragma once

#include "runtime/kernel/kernel.h"
#include "runtime/move/movers.h"

namespace ukrt {

struct Rowwise;
struct Finisher;

template <int Count>
struct Kernels {
  Kernel at[Count];
};

struct Tier {
  const char* name;
  CpuBits needs;
  const Kernel* kernels[kTypeCount];  // each type's rows, and then one of no type
  // The L2 size to block for where the real one is not known: the least that is common.
  Index l2_bytes;
  // Null where a lower tier's do as well.
  const Movers* movers = nullptr;
  const Rowwise* rowwise = nullptr;
  const Finisher* finisher = nullptr;  // only beside kernels of any size
};

// Best first, then generic, then null. The second, for the whole matmul, has each tier's kernels of
// any size just before its others.
extern const Tier* const kTiers[];
extern const Tier* const kMatmulTiers[];
extern const Tier generic_tiles;
// ukrt-iree-compile has the linker put these in the place of rows and tiers that a model never
// uses.
extern const Kernel kNoKernel;
extern const Tier kNoTier;

// Each processor's folder defines it.
extern const CpuBits kBaselineCpu[IREE_UK_CPU_DATA_WORDS];

// Defines a tier from the file's kTable; the arguments are a name, and Tier's fields from `needs`
// on, less the table. A file with kernels of any size is compiled a second time for those alone,
// so that the core need not carry them.
#define UKRT_TIER(name, ...) UKRT_DEFINE_TIER(name, UKRT_JOIN(name, UKRT_TIER_PART), __VA_ARGS__)
#define UKRT_DEFINE_TIER(name, symbol, needs, ...)                                        \
  UKRT_EACH_TYPE(UKRT_DEFINE_ROWS, symbol)                                                \
  extern constexpr Tier symbol = {                                                        \
      UKRT_TEXT(name), needs, {UKRT_EACH_TYPE(UKRT_POINT_TO_ROWS, symbol)}, __VA_ARGS__}; \
  __attribute__((used)) constexpr TierNote kNote = note_of({UKRT_TEXT(symbol)}, symbol)
#define UKRT_TEXT(tokens) #tokens
// Each type's rows have a symbol of their own, so that a link can leave them out.
#define UKRT_DEFINE_ROWS(symbol, type) \
  extern constexpr auto symbol##_##type = rows_of<kTable, static_cast<Type>(type)>();
#define UKRT_POINT_TO_ROWS(symbol, type) \
  sizeof(symbol##_##type) > sizeof(Kernel) ? symbol##_##type.at : &kNoKernel,
// clang-format off
#define UKRT_EACH_TYPE(X, s) X(s, 0) X(s, 1) X(s, 2) X(s, 3) X(s, 4) X(s, 5) X(s, 6) X(s, 7) X(s, 8) \
  X(s, 9) X(s, 10) X(s, 11) X(s, 12) X(s, 13) X(s, 14) X(s, 15) X(s, 16) X(s, 17) X(s, 18) X(s, 19) \
  X(s, 20) X(s, 21) X(s, 22) X(s, 23) X(s, 24) X(s, 25) X(s, 26)
// clang-format on
static_assert(kTypeCount == 27);
#ifdef UKRT_ANY_SIZE
#define UKRT_TIER_PART _any_size
#else
#define UKRT_TIER_PART _tiles
#endif

namespace {

// What ukrt-iree-compile reads of a tier. It has no pointers, so it can be found in an archive for
// any processor. Linkers drop it.
struct TierNote {
  char symbol[32];
  char magic[16] = "ukrt tier note1";
  CpuBits needs = 0;
  uint16_t helpers = 0;  // a bit each for movers, rowwise and finisher
  uint16_t types = kMmt4dTypeCount;
  struct {
    uint32_t flags;
    uint16_t nr, kr;
  } first[kMmt4dTypeCount] = {};  // of each type's kernels
};

consteval TierNote note_of(TierNote note, const Tier& tier) {
  note.needs = tier.needs;
  note.helpers = (tier.movers != nullptr ? 1 : 0) | (tier.rowwise != nullptr ? 2 : 0) |
                 (tier.finisher != nullptr ? 4 : 0);
  for (int type = 0; type < kMmt4dTypeCount; ++type) {
    if (tier.kernels[type] == &kNoKernel) continue;
    const Kernel& kernel = *tier.kernels[type];
    note.first[type] = {traits_of(kernel.type).flags, kernel.nr, kernel.kr};
  }
  return note;
}

template <int... Counts>
consteval auto join(const Kernels<Counts>&... lists) {
  Kernels<(Counts + ... + 0)> all{};
  int count = 0;
  [[maybe_unused]] const auto append = [&](const auto& list) {
    for (const Kernel& kernel : list.at) all.at[count++] = kernel;
  };
  (append(lists), ...);
  return all;
}

// Stops the build, at the line that says why.
consteval void require(bool condition) {
  if (!condition) __builtin_trap();
}

// The strips come lowest first. `lhs` is what they read.
template <class... Strips>
consteval Kernels<1> kernel_row(Type type, Element lhs, int nr, int kr, Strips... strips) {
  const TypeTraits& traits = traits_of(type);
  Kernel row = {};
  row.type = type;
  row.lhs = lhs;
  row.nr = static_cast<uint8_t>(1 << (row.nr_shift = static_cast<uint8_t>(floor_log2(nr))));
  row.kr = static_cast<uint16_t>(1 << (row.kr_shift = static_cast<uint8_t>(floor_log2(kr))));
  require(row.nr == nr && row.kr == kr);  // jobs are cut by shifts
  row.lhs_bytes = bits_of(lhs) / 8;
  row.a_bytes = is_block(lhs) ? 4 : traits.lhs_bits / 8;
  row.rhs_nibbles = traits.rhs_bits / 4;
  row.out_bytes = traits.out_bits / 8;
  const bool blocks = is_block(lhs);
  row.lhs_row_bytes = static_cast<uint16_t>(
      blocks ? kr / IREE_UK_BLOCK_DEPTH * IREE_UK_BLOCK_BYTES_LHS : kr * bits_of(lhs) / 8);
  row.rhs_tile_bytes = static_cast<uint16_t>(
      blocks ? nr * block_format_of(traits.rhs).packed_bytes() : nr * kr * traits.rhs_bits / 8);
  const Strip all[] = {strips...};
  require(all[0].rows == 1);  // or some leftover rows would have no strip
  for (size_t i = 0; i < sizeof...(strips); ++i) {
    require(i < kMostStrips && all[i].rows > row.mr && all[i].rows <= kMostRows);
    row.strips[i] = all[i];
    row.mr = all[i].rows;
    for (int rows = row.mr; rows <= kMostRows; ++rows)
      row.tallest[rows - 1] = static_cast<uint8_t>(i);
  }
  return {{row}};
}

// Half-precision kernels choose their output's width as they run, so each serves two types.
template <int Count>
consteval auto also_for(Type type, const Kernels<Count>& list) {
  Kernels<Count> twins = list;
  for (Kernel& kernel : twins.at) {
    kernel.type = type;
    kernel.out_bytes = traits_of(type).out_bits / 8;
  }
  return join(list, twins);
}

// The stack buffers of gather.cc, which must hold a strip, a tile and a step of any type's first
// kernel of whole tiles.
constexpr Index kGatherRows = kMostRows;
constexpr Index kGatherColumns = 32;
constexpr Index kGatherDepthBytes = 32;

// A type's first row in a tier's table is the one that the tier recommends.
template <const auto& Table, Type Wanted>
consteval auto rows_of() {
  constexpr int kCount = [] {
    int count = 0;
    for (const Kernel& kernel : Table.at) count += kernel.type == Wanted ? 1 : 0;
    return count;
  }();
  Kernels<kCount + 1> rows{};
  int count = 0;
  for (const Kernel& kernel : Table.at) {
    if (kernel.type == Wanted) rows.at[count++] = kernel;
  }
  const Kernel& first = rows.at[0];
  require(first.lanes != 0 || is_block(first.lhs) ||
          (first.nr <= kGatherColumns && first.lhs_row_bytes <= kGatherDepthBytes));
  return rows;
}

}  // namespace
}  // namespace ukrt
