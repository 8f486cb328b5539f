#include "tools/harness/probes.h"

namespace harness {
namespace {

using Vector = int32_t __attribute__((vector_size(16)));
constexpr int kSums = 24;

// Intrinsics cannot be inlined into the shared loop, which has no target of its own. So each probe
// names its instruction.
#define UKRT_PROBE(name, arch, operands)                                                       \
  __attribute__((target("arch=" arch), flatten)) void name(int64_t rounds) {                   \
    Vector seed = {};                                                                          \
    const Vector a = seed + 0x3C213B97, b = seed + 0x3B55BC31;                                 \
    spin<Vector, kSums>(rounds, seed, [&](Vector& sum) __attribute__((target("arch=" arch))) { \
      asm volatile(#name " " operands : "+w"(sum) : "w"(a), "w"(b));                           \
    });                                                                                        \
  }

UKRT_PROBE(fmla, "armv8-a", "%0.4s, %1.4s, %2.4s")
UKRT_PROBE(smlal, "armv8-a", "%0.4s, %1.4h, %2.4h")
UKRT_PROBE(fmlal, "armv8.2-a+fp16fml", "%0.4s, %1.4h, %2.4h")
UKRT_PROBE(sdot, "armv8.2-a+dotprod", "%0.4s, %1.16b, %2.16b")
UKRT_PROBE(smmla, "armv8.2-a+i8mm", "%0.4s, %1.16b, %2.16b")
UKRT_PROBE(bfmmla, "armv8.2-a+bf16", "%0.4s, %1.8h, %2.8h")

}  // namespace

PeakProbe peak_probe(std::string_view tier, Element lhs) {
  if (tier == "bf16") return {"bfmmla", kSums * 32, bfmmla};
  if (tier == "i8mm") return {"smmla", kSums * 64, smmla};
  if (tier == "dotprod") return {"sdot", kSums * 32, sdot};
  if (tier == "fp16fml") return {"fmlal", kSums * 8, fmlal};
  return is_float(lhs) ? PeakProbe{"fmla", kSums * 8, fmla} : PeakProbe{"smlal", kSums * 8, smlal};
}

void read_probe(const uint8_t* data, size_t bytes) { read_streams<Vector>(data, bytes); }

}  // namespace harness
