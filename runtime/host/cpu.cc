#include "runtime/host/cpu.h"
#include "runtime/api/ops.h"

#include <algorithm>

namespace ukrt {
namespace {

Machine this_machine;
pthread_once_t once = PTHREAD_ONCE_INIT;

void detect() {
  Caches caches = find_caches();
  // Blocks for less than these lose more to overheads than they gain from the cache.
  const Caches usual = usual_caches(std::clamp<Index>(caches.l2, 256 << 10, 4 << 20));
  caches = {std::clamp<Index>(caches.l1, usual.l1, usual.l2 / 4), usual.l2,
            most(caches.l3, usual.l3)};
  this_machine = {{detect_cpu()}, caches, online_cores(), {}};
  for (int type = 1; type < kTypeCount; ++type) {
    this_machine.best[type] =
        find_first(kHostedTiers, static_cast<Type>(type), *this_machine.cpu_data).kernel;
  }
}

}  // namespace

std::atomic<const Machine*> detected_machine;

// A local static would need the C++ runtime.
const Machine& detect_machine() {
  pthread_once(&once, detect);
  detected_machine.store(&this_machine, std::memory_order_release);
  return this_machine;
}

const Caches* known_caches() { return &machine().caches; }

}  // namespace ukrt

const uint64_t* iree_uk_default_cpu_data(void) { return ukrt::machine().cpu_data; }
