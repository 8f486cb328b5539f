// What the hosted library learns about the machine, once.
#pragma once

#include <atomic>

#include "runtime/host/os.h"
#include "runtime/kernel/select.h"

namespace ukrt {

// The IREE_UK_CPU_* bits of this CPU. Each processor's folder defines it, in detect.cc.
CpuBits detect_cpu();

struct Machine {
  uint64_t cpu_data[IREE_UK_CPU_DATA_WORDS];
  Caches caches;
  Index cores;  // that are online
  // Of kMatmulTiers, by the type's code in the flags. It spares small products the search.
  const Kernel* best[IREE_UK_FLAG_MMT4D_TYPE_MASK + 1];
};

// Null until detect_machine has run, which spares later calls a call.
extern std::atomic<const Machine*> detected_machine;
const Machine& detect_machine();

UKRT_INLINE const Machine& machine() {
  const Machine* const known = detected_machine.load(std::memory_order_acquire);
  return known != nullptr ? *known : detect_machine();
}

// cpu_of, without its call through the exported iree_uk_default_cpu_data.
UKRT_INLINE CpuBits cpu_or_this(const uint64_t* cpu_data) {
  return *(cpu_data != nullptr ? cpu_data : machine().cpu_data);
}

}  // namespace ukrt
