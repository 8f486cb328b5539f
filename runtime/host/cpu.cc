#include "runtime/host/cpu.h"

#include <pthread.h>

#include <atomic>

namespace {

uint64_t cpu_data[IREE_UK_CPU_DATA_WORDS];
// Spares each call the call of pthread_once. A local static would need the C++ runtime.
std::atomic<bool> detected;
pthread_once_t once = PTHREAD_ONCE_INIT;

}  // namespace

const uint64_t* iree_uk_default_cpu_data(void) {
  if (!detected.load(std::memory_order_acquire)) {
    pthread_once(&once, [] { cpu_data[0] = ukrt::detect_cpu(); });
    detected.store(true, std::memory_order_release);
  }
  return cpu_data;
}
