// Finds kernels and helpers in the tiers that a CPU can run.
#pragma once

#include "runtime/kernel/tier.h"

namespace ukrt {

struct Choice {
  const Tier* tier;
  const Kernel* kernel;  // null if there is none
};

// The best kernel of whole tiles for a k x n rhs. There is one for every type.
Choice find_best_tile(Type type, Index n, Index k, CpuBits cpu);

namespace {

constexpr bool can_run(const Tier& tier, CpuBits cpu) { return (tier.needs & ~cpu) == 0; }

// The best kernel that `accept` takes.
template <class Accept>
UKRT_INLINE Choice find_kernel(const Tier* const* tiers, Type type, CpuBits cpu, Accept accept) {
  for (; *tiers != nullptr; ++tiers) {
    if (!can_run(**tiers, cpu)) continue;
    for (const Kernel* row = (*tiers)->kernels[static_cast<int>(type)]; row->type != Type::kNone;
         ++row) {
      if (accept(*row)) return {*tiers, row};
    }
  }
  return {};
}

UKRT_INLINE Choice find_first(const Tier* const* tiers, Type type, CpuBits cpu) {
  return find_kernel(tiers, type, cpu, [](const Kernel&) { return true; });
}

UKRT_INLINE Choice find_tile(Type type, Index n0, Index k0, CpuBits cpu) {
  return find_kernel(kTiers, type, cpu,
                     [=](const Kernel& kernel) { return kernel.nr == n0 && kernel.kr == k0; });
}

// The generic tier has all of these, so the search ends.
template <class Helpers>
UKRT_INLINE const Helpers& find_helpers(const Tier* const* at, const Helpers* Tier::* member,
                                        CpuBits cpu) {
  while ((*at)->*member == nullptr || !can_run(**at, cpu)) ++at;
  return *((*at)->*member);
}

UKRT_INLINE const Movers& movers_for(CpuBits cpu) {
  return find_helpers(kTiers, &Tier::movers, cpu);
}
UKRT_INLINE const Rowwise& rowwise_for(CpuBits cpu) {
  return find_helpers(kTiers, &Tier::rowwise, cpu);
}

}  // namespace
}  // namespace ukrt
