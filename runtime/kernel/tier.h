// A tier is all that one instruction set offers. Each file in arch/ defines one, as a constant.
#pragma once

#include "runtime/kernel/kernel.h"
#include "runtime/move/movers.h"

namespace ukrt {

struct Rowwise;
struct Finisher;

struct Tier {
  const char* name;
  CpuBits needs;
  const Kernel* kernels;  // sorted by type
  const uint8_t* starts;  // where each type begins in `kernels`; the last entry is their count
  // The L2 size to block for where the real one is not known: the least that is common.
  Index l2_bytes;
  // Null where a lower tier's do as well.
  const Movers* movers = nullptr;
  const Rowwise* rowwise = nullptr;
  const Finisher* finisher = nullptr;  // only beside kernels of any size
};

// Best first, then generic, then null. The second, in libukrt alone, has each tier's kernels of any
// size just before its others.
extern const Tier* const kTiers[];
extern const Tier* const kHostedTiers[];
extern const Tier generic_tiles;

// Each processor's folder defines it.
extern const CpuBits kBaselineCpu[IREE_UK_CPU_DATA_WORDS];

// Defines a tier from the file's kTable; the arguments are a name, and Tier's fields from `needs`
// on, less the table. A file with kernels of any size is compiled a second time for those alone,
// so that the freestanding libraries need not carry them.
#define UKRT_TIER(name, needs, ...)                                                      \
  extern constexpr Tier UKRT_JOIN(name, UKRT_TIER_PART) = {#name, needs, kTable.kernels, \
                                                           kTable.starts, __VA_ARGS__}
#ifdef UKRT_ANY_SIZE
#define UKRT_TIER_PART _any_size
#else
#define UKRT_TIER_PART _tiles
#endif

namespace {

template <int Count>
struct Kernels {
  Kernel at[Count];
};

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

template <int Count>
struct KernelTable {
  Kernel kernels[Count];
  uint8_t starts[kTypeCount + 1];
};

// A type's first row in these lists is the one that the tier recommends.
template <int... Counts>
consteval auto kernel_table(const Kernels<Counts>&... lists) {
  static_assert((Counts + ... + 0) <= UINT8_MAX);
  const auto all = join(lists...);
  KernelTable<(Counts + ... + 0)> table{};
  uint8_t count = 0;
  for (int type = 0; type < kTypeCount; ++type) {
    for (const Kernel& kernel : all.at) {
      if (kernel.type != static_cast<Type>(type)) continue;
      const bool gathers =
          count == table.starts[type] && kernel.lanes == 0 && !is_block(kernel.lhs);
      require(!gathers ||
              (kernel.nr <= kGatherColumns && kernel.lhs_row_bytes <= kGatherDepthBytes));
      table.kernels[count++] = kernel;
    }
    table.starts[type + 1] = count;
  }
  return table;
}

}  // namespace
}  // namespace ukrt
