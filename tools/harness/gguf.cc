#include "tools/harness/gguf.h"

#include <cmath>

namespace harness {

using enum Element;

GgufWeight read_gguf(Element format, const uint8_t* block, Index stride, int i) {
  constexpr int kNonLinear[] = {-127, -104, -83, -65, -49, -35, -22, -10,
                                1,    13,   25,  38,  53,  69,  89,  113};
  constexpr double kE2m1[] = {0, 0.5, 1, 1.5, 2, 3, 4, 6};
  const auto bits = [&](int byte, int first, int count) {
    return block[(byte + first / 8) * stride] >> first % 8 & ((1 << count) - 1);
  };
  const auto byte = [&](int at) { return bits(at, 0, 8); };
  const auto half = [&](int at) {
    return decode_half(kF16, static_cast<uint16_t>(byte(at) | byte(at + 1) << 8));
  };
  const int g = i / 32, l = i % 32;
  const auto split = [&](int at) { return bits(at + 16 * g + l % 16, l / 16 * 4, 4); };
  switch (format) {
    case kQ4Block:
      return {half(0) * (split(2) - 8), 0};
    case kQ8Block:
      return {half(0) * static_cast<int8_t>(byte(2 + l)), 0};
    case kQ41Block:
      return {half(0) * split(4), half(2)};
    case kQ50Block:
      return {half(0) * (split(6) + 16 * bits(2, l, 1) - 16), 0};
    case kQ51Block:
      return {half(0) * (split(8) + 16 * bits(4, l, 1)), half(2)};
    case kIq4NlBlock:
      return {half(0) * kNonLinear[split(2)], 0};
    case kMxfp4Block:
      return {std::ldexp(kE2m1[split(1) % 8] * (split(1) < 8 ? 1 : -1), byte(0) - 127), 0};
    case kIq4XsBlock:
      return {half(0) * (bits(4, 4 * g, 4) + 16 * bits(2, 2 * g, 2) - 32) * kNonLinear[split(8)],
              0};
    case kQ6KBlock: {
      const int q = bits(64 * (g / 4) + 32 * (g % 2) + l, g % 4 / 2 * 4, 4) +
                    16 * bits(128 + 32 * (g / 4) + l, g % 4 * 2, 2);
      return {half(208) * static_cast<int8_t>(byte(192 + i / 16)) * (q - 32), 0};
    }
    default: {
      const bool five = format == kQ5KBlock;
      const int q = bits((five ? 48 : 16) + 32 * (g / 2) + l, g % 2 * 4, 4) +
                    (five ? 16 * bits(16 + l, g, 1) : 0);
      const int s = g < 4 ? bits(4 + g, 0, 6) : bits(8 + g, 0, 4) + 16 * bits(g, 6, 2);
      const int m = g < 4 ? bits(8 + g, 0, 6) : bits(8 + g, 4, 4) + 16 * bits(4 + g, 6, 2);
      return {half(0) * s * q, -half(2) * m};
    }
  }
}

uint32_t random_gguf_byte(Element format, Index at, Random& random) {
  if (format == kMxfp4Block && at == 0) return static_cast<uint32_t>(random.between(122, 129));
  const bool has_minimum =
      format == kQ41Block || format == kQ51Block || format == kQ4KBlock || format == kQ5KBlock;
  const bool tops_f16 = at == (format == kQ6KBlock ? 209 : 1) || (has_minimum && at == 3);
  return tops_f16 ? random.element(kF16) >> 8 : random.element(kU8);
}

}  // namespace harness
