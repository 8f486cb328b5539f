// The activation functions, for any vector width. docs/matmul.md gives their errors.
#pragma once

#include "runtime/simd/portable.h"

namespace ukrt {
namespace {

template <class Simd>
struct Activations {
  using Floats = typename Simd::Floats;

  // A NaN stays.
  static UKRT_INLINE Floats relu(Floats x) { return Simd::at_least(x, Floats{}); }

  // x * Phi(x), which is relu(x) - |x| * Phi(-|x|). The logarithm of that tail is nearly a
  // parabola, and this is its minimax fit up to 6, past which the tail is below 1e-8.
  static UKRT_INLINE Floats gelu(Floats x) {
    const Floats size = Simd::floats(Simd::words(x) & 0x7FFFFFFFU);
    const Floats tail = exp2(polynomial(size, -1.0000019F, -1.1510521F, -0.45941404F, -0.052343287F,
                                        0.007282396F, -0.00050026207F));
    return size < 6.0F ? multiply_add(relu(x), -size, tail) : relu(x);
  }

  // (1 + tanh(u)) / 2 is the sigmoid of 2u.
  static UKRT_INLINE Floats gelu_tanh(Floats x) {
    constexpr float kSlope = -2 * 0.7978845608F * kLog2E;
    return over_one_plus_exp2(x, x * polynomial(x * x, kSlope, kSlope * 0.044715F));
  }

  static UKRT_INLINE Floats silu(Floats x) { return over_one_plus_exp2(x, x * -kLog2E); }

  // For sizes below 2^22, this addition rounds to nearest-even and leaves the integer in the low
  // bits.
  static constexpr float kRounder = 0x1.8p23F;

 private:
  static constexpr float kLog2E = 1.44269504F;
  static constexpr float kLargestPower = 125;

  static UKRT_INLINE Floats multiply_add(Floats sum, Floats a, Floats b) {
    return Simd::multiply_add(sum, Simd::words(a), Simd::words(b));
  }

  // The constant term comes first.
  template <class... Rest>
  static UKRT_INLINE Floats polynomial(Floats x, float first, Rest... rest) {
    if constexpr (sizeof...(rest) == 0)
      return splat<Floats>(first);
    else
      return multiply_add(splat<Floats>(first), x, polynomial(x, rest...));
  }

  // For sizes up to kLargestPower. The polynomial is a minimax fit over [-1/2, 1/2].
  static UKRT_INLINE Floats exp2(Floats x) {
    const Floats whole = x + kRounder;
    const Floats fraction = polynomial(x - (whole - kRounder), 1.0000001F, 0.69314694F, 0.2402212F,
                                       0.05550713F, 0.009675546F, 0.0013276484F);
    return Simd::floats(Simd::words(fraction) + (Simd::words(whole) << 23));
  }

  static UKRT_INLINE Floats over_one_plus_exp2(Floats x, Floats power) {
    const Floats quotient = x / (exp2(Simd::at_least(power, splat<Floats>(-kLargestPower))) + 1.0F);
    return power < kLargestPower ? quotient : relu(x);
  }
};

}  // namespace
}  // namespace ukrt
