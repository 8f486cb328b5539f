#include <cpuinfo.h>

#include "runtime/host/cpu.h"

ukrt::CpuBits ukrt::detect_cpu() {
  // If it fails, every feature reads as absent.
  static_cast<void>(cpuinfo_initialize());
  const struct {
    bool present;
    CpuBits bit;
  } features[] = {
      {cpuinfo_has_x86_avx(), IREE_UK_CPU_X86_64_AVX},
      {cpuinfo_has_x86_fma3(), IREE_UK_CPU_X86_64_FMA},
      {cpuinfo_has_x86_f16c(), IREE_UK_CPU_X86_64_F16C},
      {cpuinfo_has_x86_avx2(), IREE_UK_CPU_X86_64_AVX2},
      {cpuinfo_has_x86_avx512f(), IREE_UK_CPU_X86_64_AVX512F},
      {cpuinfo_has_x86_avx512cd(), IREE_UK_CPU_X86_64_AVX512CD},
      {cpuinfo_has_x86_avx512vl(), IREE_UK_CPU_X86_64_AVX512VL},
      {cpuinfo_has_x86_avx512dq(), IREE_UK_CPU_X86_64_AVX512DQ},
      {cpuinfo_has_x86_avx512bw(), IREE_UK_CPU_X86_64_AVX512BW},
      {cpuinfo_has_x86_avx512vnni(), IREE_UK_CPU_X86_64_AVX512VNNI},
      {cpuinfo_has_x86_avx512bf16(), IREE_UK_CPU_X86_64_AVX512BF16},
  };
  CpuBits bits = 0;
  for (const auto& feature : features) bits |= feature.present ? feature.bit : 0;
  return bits;
}
