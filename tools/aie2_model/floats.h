// One lane of AIE2's floating point, which is not IEEE's. Values are passed as their bits.
#pragma once

#include <cstdint>

namespace aie2_model {

constexpr int kBf16Depth = 8;

uint32_t bf16_dot(const uint16_t (&a)[kBf16Depth], const uint16_t (&b)[kBf16Depth], uint32_t sum);
uint16_t round_to_bf16(uint32_t f32, unsigned rounding);

}  // namespace aie2_model
