#include "runtime/host/cpu.h"

#include <cpuinfo.h>
#include <pthread.h>
#include <sched.h>

#include <algorithm>

namespace ukrt {
namespace {

Machine this_machine;
pthread_once_t once = PTHREAD_ONCE_INIT;

void detect() {
  Index l2_bytes = 0;
  Index cores = 1;
  if (cpuinfo_initialize()) {
    cores = cpuinfo_get_processors_count();
    if (const cpuinfo_processor* const first = cpuinfo_get_processor(0);
        first->cache.l2 != nullptr) {
      l2_bytes = Index{first->cache.l2->size} * first->core->processor_count /
                 first->cache.l2->processor_count;
    }
  }
#ifdef __linux__
  if (cpu_set_t allowed; sched_getaffinity(0, sizeof(allowed), &allowed) == 0)
    cores = CPU_COUNT(&allowed);
#endif
  // Blocks smaller than the lower bound lose more to overheads than they gain from the cache.
  this_machine = {{detect_cpu()}, std::clamp<Index>(l2_bytes, 256 << 10, 4 << 20), cores};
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
