// Checks mm.o where it runs, since no host model can vouch for Peano's output. The inputs are small
// integers, so every sum is exact and the reference needs no floating point.
#include "aie2_config.h"
#include "arch/aie2/fixed_size.h"
#include "ukrt/aie2.h"

namespace ukrt::aie2 {
namespace {

// A scattered value from -8 to 7, times `scale`, for each position of each operand.
constexpr int32_t sample(Index position, int32_t scale) {
  const uint32_t mixed = static_cast<uint32_t>(position + scale) * 0x9E3779B1U;
  return (static_cast<int32_t>((mixed ^ mixed >> 15) * 0x85EBCA6BU) >> 28) * scale;
}

// The bits of an integer below 2^24 as an `element`, rounded to nearest-even.
constexpr uint32_t encode(Element element, int32_t value) {
  if (value == 0 || (element != Element::kF32 && element != Element::kBf16)) {
    return static_cast<uint32_t>(value);
  }
  const auto size = static_cast<uint32_t>(magnitude(value));
  const int exponent = floor_log2(size);
  const uint32_t f32 = (value < 0 ? 0x80000000U : 0) +
                       (static_cast<uint32_t>(exponent + 126) << 23) + (size << (23 - exponent));
  return element == Element::kF32 ? f32 : (f32 + 0x7FFF + (f32 >> 16 & 1)) >> 16;
}

void write_samples(void* buffer, Element element, Index count, int32_t scale) {
  const int bits = bits_of(element);
  for (Index nibble = 0; nibble < count * bits / 4; ++nibble) {
    const uint32_t value = encode(element, sample(nibble * 4 / bits, scale)) >> nibble * 4 % bits;
    Byte& byte = static_cast<Byte*>(buffer)[nibble / 2];
    byte = static_cast<Byte>(nibble % 2 == 0 ? value & 15 : byte | value << 4);
  }
}

#define UKRT_DENSE(x, tiles, tile) x, 0, 0, 0, Size::tiles *Size::tile, Size::tile
#define UKRT_OUT UKRT_DENSE(c, kM, kOutTile)
#define UKRT_OPERANDS UKRT_DENSE(a, kM, kLhsTile), UKRT_DENSE(b, kK, kRhsTile), UKRT_OUT

template <Type T, Index M, Index N, Index K>
bool passes(void* a, void* b, void* c, auto matmul, auto matmul_acc, auto zero) {
  using Size = FixedSize<T, M, N, K>;
  constexpr TypeTraits kTraits = traits_of(T);
  // With these, sums need more than bf16's 8 bits, and the rhs fits in 4.
  constexpr int32_t kLhsScale = 7, kRhsScale = 1, kOutScale = 5;
  const auto holds = [&](int32_t old_values, int32_t products) {
    for (Index at = 0; at < M * N; ++at) {
      const Index m = at / Size::kN0 % M;
      const Index n = at / (M * Size::kN0) * K * Size::kN0 + at % Size::kN0;
      int32_t sum = old_values * sample(at, kOutScale);
      for (Index k = 0; k < K * products; ++k) {
        sum += sample((k / Size::kK0 * M + m) * Size::kK0 + k % Size::kK0, kLhsScale) *
               sample(n + k * Size::kN0, kRhsScale);
      }
      const uint32_t got = kTraits.out_bits == 16 ? static_cast<const uint16_t*>(c)[at]
                                                  : static_cast<const uint32_t*>(c)[at];
      if (got != encode(kTraits.out, sum)) return false;
    }
    return true;
  };
  write_samples(a, kTraits.lhs, M * K, kLhsScale);
  write_samples(b, kTraits.rhs, K * N, kRhsScale);
  write_samples(c, kTraits.out, M * N, kOutScale);
  const unsigned rounding = get_rnd();
  matmul(UKRT_OPERANDS);
  if (!holds(1, 1)) return false;
  matmul_acc(UKRT_OPERANDS, false);
  if (!holds(0, 1)) return false;
  zero(UKRT_OUT);
  return holds(0, 0) && get_rnd() == rounding;
}

}  // namespace
}  // namespace ukrt::aie2

int ukrt_aie2_self_test(void* a, void* b, void* c) {
  int place = 0;
#define UKRT_TEST(name, type, m, n, k)                                                            \
  ++place;                                                                                        \
  if (!ukrt::aie2::passes<ukrt::Type::type, m, n, k>(a, b, c, matmul_##name, matmul_##name##_acc, \
                                                     zero_##name))                                \
    return place;
  UKRT_AIE2_TYPE_NAMES(UKRT_TEST)
  return 0;
}
