#include "runtime/host/cpu.h"

#include <algorithm>

namespace ukrt {
namespace {

Machine this_machine;
pthread_once_t once = PTHREAD_ONCE_INIT;

void detect() {
  Caches caches = find_caches();
  // Blocks for less than these lose more to overheads than they gain from the cache.
  caches.l1 = std::clamp<Index>(caches.l1, 32 << 10, 128 << 10);
  caches.l2 = std::clamp<Index>(caches.l2, 256 << 10, 4 << 20);
  caches.l3 = most(caches.l3, 4 * caches.l2);
  this_machine = {{detect_cpu()}, caches, online_cores()};
}

}  // namespace

std::atomic<const Machine*> detected_machine;

// A local static would need the C++ runtime.
const Machine& detect_machine() {
  pthread_once(&once, detect);
  detected_machine.store(&this_machine, std::memory_order_release);
  return this_machine;
}

}  // namespace ukrt

const uint64_t* iree_uk_default_cpu_data(void) { return ukrt::machine().cpu_data; }
