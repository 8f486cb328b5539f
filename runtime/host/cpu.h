// What the hosted library learns about the machine, once.
#pragma once

#include "runtime/core/base.h"

namespace ukrt {

// The IREE_UK_CPU_* bits of this CPU. Each processor's folder defines it, in detect.cc.
CpuBits detect_cpu();

struct Machine {
  uint64_t cpu_data[IREE_UK_CPU_DATA_WORDS];
  Index l2_bytes;  // for each core
  Index cores;     // that this process may run on
};

const Machine& machine();

}  // namespace ukrt
