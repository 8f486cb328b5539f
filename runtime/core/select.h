// Finds kernels and helpers in the tiers that a CPU can run.
#pragma once

#include "runtime/core/tier.h"

namespace ukrt {

struct Choice {
  const Tier* tier;
  const Kernel* kernel;  // null if there is none
};

// The tallest kernel, of at most `rows` rows but at least one, with this one's tier, N0 and K0.
Choice tallest_like(Choice choice, Index rows, CpuBits cpu);

// The best kernel whose tile fits a whole number of times across, and at least once down.
Choice find_piece(Type type, Index m0, Index n0, Index k0, CpuBits cpu);

// The kernel of the fastest tile for m x k by k x n elements. There is one for every type.
Choice find_best(Type type, Index m, Index n, Index k, CpuBits cpu);

namespace {

constexpr bool can_run(const Tier& tier, CpuBits cpu) { return (tier.needs & ~cpu) == 0; }

// The best kernel with an M0 of m0's highest bit that `accept` takes.
template <class Accept>
UKRT_INLINE Choice find_kernel(Type type, Index m0, CpuBits cpu, Accept accept) {
  const int bucket = bucket_of(type, static_cast<int32_t>(m0));
  for (const Tier* const* at = kTiers; *at != nullptr; ++at) {
    const Tier& tier = **at;
    for (size_t i = tier.starts[bucket]; i != tier.starts[bucket + 1] && can_run(tier, cpu); ++i) {
      if (accept(tier.kernels[i])) return {&tier, &tier.kernels[i]};
    }
  }
  return {};
}

// For m0 >= 1.
UKRT_INLINE Choice find_exact(Type type, Index m0, Index n0, Index k0, CpuBits cpu) {
  if (m0 > kMaxKernelRows || (m0 & (m0 - 1)) != 0) return {};
  return find_kernel(type, m0, cpu,
                     [=](const Kernel& kernel) { return kernel.n0 == n0 && kernel.k0 == k0; });
}

// The generic tier has both of these, so the search ends.
template <class Helpers>
UKRT_INLINE const Helpers& find_helpers(const Helpers* Tier::* member, CpuBits cpu) {
  const Tier* const* at = kTiers;
  while ((*at)->*member == nullptr || !can_run(**at, cpu)) ++at;
  return *((*at)->*member);
}

UKRT_INLINE const Movers& movers_for(CpuBits cpu) { return find_helpers(&Tier::movers, cpu); }
UKRT_INLINE const Rowwise& rowwise_for(CpuBits cpu) { return find_helpers(&Tier::rowwise, cpu); }

}  // namespace
}  // namespace ukrt
