// Asks the processor. cpuinfo would need /proc, and GCC's own detection knows only some vendors.
#include <cpuid.h>
#include <immintrin.h>

#include "runtime/host/cpu.h"

namespace ukrt {
namespace {

enum Register : uint8_t { kEax, kEbx, kEcx, kEdx };

// The registers that the system must be saving, as bits of XCR0.
constexpr uint64_t kYmm = 0x6;
constexpr uint64_t kZmm = 0xE6;

struct Feature {
  CpuBits bit;
  unsigned leaf, subleaf;
  Register word;
  int place;
  uint64_t state;
};

constexpr Feature kOsxsave = {0, 1, 0, kEcx, 27, 0};
constexpr Feature kFeatures[] = {
    {IREE_UK_CPU_X86_64_AVX, 1, 0, kEcx, 28, kYmm},
    {IREE_UK_CPU_X86_64_FMA, 1, 0, kEcx, 12, kYmm},
    {IREE_UK_CPU_X86_64_F16C, 1, 0, kEcx, 29, kYmm},
    {IREE_UK_CPU_X86_64_AVX2, 7, 0, kEbx, 5, kYmm},
    {IREE_UK_CPU_X86_64_AVX512F, 7, 0, kEbx, 16, kZmm},
    {IREE_UK_CPU_X86_64_AVX512CD, 7, 0, kEbx, 28, kZmm},
    {IREE_UK_CPU_X86_64_AVX512VL, 7, 0, kEbx, 31, kZmm},
    {IREE_UK_CPU_X86_64_AVX512DQ, 7, 0, kEbx, 17, kZmm},
    {IREE_UK_CPU_X86_64_AVX512BW, 7, 0, kEbx, 30, kZmm},
    {IREE_UK_CPU_X86_64_AVX512VNNI, 7, 0, kEcx, 11, kZmm},
    {IREE_UK_CPU_X86_64_AVX512BF16, 7, 1, kEax, 5, kZmm},
};

bool is_listed(const Feature& feature) {
  unsigned words[4] = {};
  __get_cpuid_count(feature.leaf, feature.subleaf, &words[kEax], &words[kEbx], &words[kEcx],
                    &words[kEdx]);
  return (words[feature.word] >> feature.place & 1) != 0;
}

__attribute__((target("xsave"))) uint64_t saved_state() { return _xgetbv(0); }

}  // namespace

CpuBits detect_cpu() {
  const uint64_t state = is_listed(kOsxsave) ? saved_state() : 0;
  CpuBits bits = 0;
  for (const Feature& feature : kFeatures)
    bits |= (feature.state & ~state) == 0 && is_listed(feature) ? feature.bit : 0;
  return bits;
}

}  // namespace ukrt
