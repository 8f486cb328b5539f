// What the hosted library learns about the machine, once.
#pragma once

#include "runtime/core/base.h"

namespace ukrt {

// The IREE_UK_CPU_* bits of this CPU. Each processor's folder defines it, in detect.cc.
CpuBits detect_cpu();

}  // namespace ukrt
