// The cpu_data bits that each x86 tier needs.
#pragma once

#include "runtime/kernel/tier.h"

namespace ukrt {

extern const Movers kAvx512Movers;

constexpr CpuBits kAvx2Bits =
    IREE_UK_CPU_X86_64_AVX2 | IREE_UK_CPU_X86_64_FMA | IREE_UK_CPU_X86_64_F16C;
constexpr CpuBits kAvx512Bits = kAvx2Bits | IREE_UK_CPU_X86_64_AVX512F |
                                IREE_UK_CPU_X86_64_AVX512CD | IREE_UK_CPU_X86_64_AVX512VL |
                                IREE_UK_CPU_X86_64_AVX512DQ | IREE_UK_CPU_X86_64_AVX512BW;
constexpr CpuBits kAvx512VnniBits = kAvx512Bits | IREE_UK_CPU_X86_64_AVX512VNNI;
constexpr CpuBits kAvx512Bf16Bits = kAvx512Bits | IREE_UK_CPU_X86_64_AVX512BF16;

constexpr Index kAvx512L2Bytes = 1 << 20;

}  // namespace ukrt
