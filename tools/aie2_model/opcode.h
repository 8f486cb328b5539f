// The instructions behind the intrinsics.
#pragma once

#include <stdint.h>

namespace aie2_model {

enum class Opcode : uint8_t {
  kBroadcast,
  kConcat,
  kExtract,
  kSet,
  kShuffle,
  kPackNibbles,
  kUnpackNibbles,
  kFromBf16,
  kToBf16,
  kFromS32,
  kToS32,
  kMacBf16,
  kMacS8,
  kMacS8S4,
  kMacS16
};

enum class Mode : uint8_t { kRounding, kSaturation };

}  // namespace aie2_model
