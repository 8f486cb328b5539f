#include "tools/aie2_model/floats.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "tools/aie2_model/intrinsics.h"

namespace aie2_model {
namespace {

constexpr int kFractionBits = 23;
constexpr uint32_t kInfinity = 0x7F800000;

// size * 2^(exponent - 23). A product's size is not renormalised, so it may have 25 bits.
struct Term {
  bool negative;
  int exponent;
  uint64_t size;
};

Term term_of(uint32_t f32) {
  const int field = static_cast<int>(f32 >> kFractionBits & 0xFF);
  const uint32_t hidden = field != 0 ? 1U << kFractionBits : 0;
  return {f32 >> 31 != 0, std::max(field, 1) - 127, (f32 & 0x7FFFFF) | hidden};
}

uint32_t widen(uint16_t bf16) { return uint32_t{bf16} << 16; }

// The term in units of 2^(exponent - 23), to nearest-even.
int64_t aligned(const Term& term, int exponent) {
  const int shift = std::clamp(exponent - term.exponent, 0, 32) + 1;
  const uint64_t doubled = term.size << 1;
  const uint64_t odd = doubled >> shift & 1;
  const auto size =
      static_cast<int64_t>((doubled + (uint64_t{1} << (shift - 1)) - 1 + odd) >> shift);
  return term.negative ? -size : size;
}

// Whether a magnitude goes up when its low 16 bits, `rest`, are dropped.
bool rounds_up(unsigned rounding, bool negative, bool odd, uint32_t rest) {
  const bool to_nearest = rounding >= rnd_neg_inf;
  if (rest == 0 || (to_nearest && rest != 0x8000)) return rest > 0x8000;
  switch (rounding) {
    case rnd_floor:
    case rnd_neg_inf:
      return negative;
    case rnd_ceil:
    case rnd_pos_inf:
      return !negative;
    case rnd_conv_even:
      return odd;
    case rnd_conv_odd:
      return !odd;
    default:
      return rounding == rnd_sym_ceil || rounding == rnd_sym_inf;
  }
}

}  // namespace

// The products and the old sum are each rounded at the largest one's last bit, then added exactly.
uint32_t bf16_dot(const uint16_t (&a)[kBf16Depth], const uint16_t (&b)[kBf16Depth], uint32_t sum) {
  Term terms[kBf16Depth + 1];
  terms[kBf16Depth] = term_of(sum);
  // No finite inputs overflow a double, so this sum says just what infinities and NaNs lead to.
  double unrounded = std::bit_cast<float>(sum);
  for (int k = 0; k < kBf16Depth; ++k) {
    const Term x = term_of(widen(a[k]));
    const Term y = term_of(widen(b[k]));
    terms[k] = {x.negative != y.negative, x.exponent + y.exponent,
                x.size * y.size >> kFractionBits};
    unrounded += double{std::bit_cast<float>(widen(a[k]))} * std::bit_cast<float>(widen(b[k]));
  }
  if (std::isnan(unrounded)) return kInfinity + 1;
  if (std::isinf(unrounded)) return std::bit_cast<uint32_t>(static_cast<float>(unrounded));

  int exponent = -2 * 126;
  for (const Term& term : terms) {
    if (term.size != 0) exponent = std::max(exponent, term.exponent);
  }
  int64_t total = 0;
  for (const Term& term : terms) total += aligned(term, exponent);
  const double exact = std::ldexp(static_cast<double>(total), exponent - kFractionBits);
  const double flushed = std::abs(exact) < 0x1p-126 ? std::copysign(0.0, exact) : exact;
  return std::bit_cast<uint32_t>(static_cast<float>(flushed));
}

uint16_t round_to_bf16(uint32_t f32, unsigned rounding) {
  const auto kept = static_cast<uint16_t>(f32 >> 16);
  const bool is_nan = (f32 & 0x7FFFFFFF) > kInfinity;
  const bool add_one = is_nan ? (kept & 0x7F) == 0  // or it would become an infinity
                              : rounds_up(rounding, f32 >> 31 != 0, (kept & 1) != 0, f32 & 0xFFFF);
  return add_one ? kept + 1 : kept;
}

}  // namespace aie2_model
