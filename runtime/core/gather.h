// mmt4d for tiles and strides that no kernel takes as they are.
#pragma once

#include "runtime/core/mmt4d_call.h"
#include "runtime/core/select.h"

namespace ukrt {

// The kernel that run_gathered should be given.
Choice gather_kernel(Type type, CpuBits cpu);

// Copies a few rows, columns and steps at a time to the stack, in the kernel's own layout.
void run_gathered(const Mmt4dCall& call, const Kernel& kernel, const Rowwise& rowwise);

}  // namespace ukrt
