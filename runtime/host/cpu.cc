#include "runtime/host/cpu.h"
#include "runtime/api/ops.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

namespace ukrt {
namespace {

Machine this_machine;
constinit Once once;

// Clears the bits that only tiers above UKRT_MAX_TIER need.
CpuBits capped(CpuBits cpu) {
  const char* const name = std::getenv("UKRT_MAX_TIER");
  if (name == nullptr || *name == '\0') return cpu;
  CpuBits above = 0;
  for (const Tier* const* tier = kTiers; *tier != nullptr; above |= (*tier++)->needs) {
    if (!equal_ignoring_case((*tier)->name, name)) continue;
    for (; *tier != nullptr; ++tier) above &= ~(*tier)->needs;
    return cpu & ~above;
  }
  static_cast<void>(std::fprintf(stderr, "ukrt: UKRT_MAX_TIER=%s is ignored. The tiers are", name));
  for (const Tier* const* tier = kTiers; *tier != nullptr; ++tier)
    static_cast<void>(
        std::fprintf(stderr, " %s%s", (*tier)->name, tier[1] != nullptr ? "," : ".\n"));
  return cpu;
}

void detect() {
  Caches caches = find_caches();
  // Blocks for less than these lose more to overheads than they gain from the cache.
  const Caches usual = usual_caches(std::clamp<Index>(caches.l2, 256 << 10, 4 << 20));
  caches = {std::clamp<Index>(caches.l1, usual.l1, usual.l2 / 4), usual.l2,
            most(caches.l3, usual.l3)};
  this_machine = {{capped(detect_cpu())}, caches, online_cores(), {}};
  for (uint32_t code = 0; code <= IREE_UK_FLAG_MMT4D_TYPE_MASK; ++code) {
    this_machine.best[code] =
        find_first(kMatmulTiers, matmul_type_of(code), *this_machine.cpu_data).kernel;
  }
}

}  // namespace

std::atomic<const Machine*> detected_machine;

// A local static would need the C++ runtime.
const Machine& detect_machine() {
  run_once(once, detect);
  detected_machine.store(&this_machine, std::memory_order_release);
  return this_machine;
}

const Caches* known_caches() { return &machine().caches; }

}  // namespace ukrt

const uint64_t* iree_uk_default_cpu_data(void) { return ukrt::machine().cpu_data; }
