// A tier is all that one instruction set offers. Each file in arch/ exports one, as a constant.
#pragma once

#include "runtime/core/kernel.h"
#include "runtime/core/movers.h"

namespace ukrt {

struct Rowwise;

struct Tier {
  const char* name;
  CpuBits needs;
  const Kernel* kernels;  // sorted by bucket_of
  const uint8_t* starts;  // where each bucket begins in `kernels`; the last entry is their count
  // The L2 size to block for: the smallest that is common among CPUs with this tier.
  Index l2_bytes;
  // Null where a lower tier's do as well.
  const Movers* movers;
  const Rowwise* rowwise;
};

// Each processor's folder defines these two. The list is best first, then generic, then null.
extern const Tier* const kTiers[];
extern const CpuBits kBaselineCpu[IREE_UK_CPU_DATA_WORDS];

extern const Tier kGenericTier;

namespace {

constexpr int kMaxKernelRows = 16;
constexpr int kRowClasses = floor_log2(kMaxKernelRows) + 1;
constexpr int kBucketCount = kTypeCount * kRowClasses;

// Kernels have 1, 2, 4, 8 or 16 rows, so a type and an M0 lead straight to one or two of them.
constexpr int bucket_of(Type type, int32_t m0) {
  return static_cast<int>(type) * kRowClasses + floor_log2(static_cast<uint32_t>(m0));
}

template <int Count>
struct Kernels {
  static constexpr int kCount = Count;
  Kernel at[Count];
};

template <int... Counts>
consteval auto join(const Kernels<Counts>&... lists) {
  Kernels<(Counts + ...)> all{};
  int count = 0;
  const auto append = [&](const auto& list) {
    for (const Kernel& kernel : list.at) all.at[count++] = kernel;
  };
  (append(lists), ...);
  return all;
}

// Half-precision kernels choose their output width as they run, so each serves two types.
template <int Count>
consteval auto also_for(Type type, const Kernels<Count>& list) {
  Kernels<Count> twins = list;
  for (Kernel& kernel : twins.at) {
    kernel.type = type;
    kernel.out_bytes = traits_of(type).out_bits / 8;
  }
  return join(list, twins);
}

template <int Count>
struct KernelTable {
  Kernel kernels[Count];
  uint8_t starts[kBucketCount + 1];
};

// A type's first tile in these lists is the one that the tier recommends.
template <int... Counts>
consteval auto kernel_table(const Kernels<Counts>&... lists) {
  const auto all = join(lists...);
  KernelTable<(Counts + ...)> table{};
  uint8_t count = 0;
  for (int bucket = 0; bucket < kBucketCount; ++bucket) {
    for (const Kernel& kernel : all.at) {
      if (bucket_of(kernel.type, kernel.m0) == bucket) table.kernels[count++] = kernel;
    }
    table.starts[bucket + 1] = count;
  }
  return table;
}

}  // namespace
}  // namespace ukrt
