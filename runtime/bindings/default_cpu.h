// What a null cpu_data means. libukrt_core links baseline_cpu.cc, and libukrt host/cpu.cc.
#pragma once

#include "runtime/core/base.h"

namespace ukrt {
namespace {

UKRT_INLINE CpuBits cpu_of(const uint64_t* cpu_data) {
  return *(cpu_data != nullptr ? cpu_data : iree_uk_default_cpu_data());
}

}  // namespace
}  // namespace ukrt
