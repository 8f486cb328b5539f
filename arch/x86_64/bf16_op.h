// The op on vdpbf16ps, which flushes subnormals, as does its conversion.
#pragma once

#include "arch/x86_64/avx512.h"
#include "runtime/core/word_op.h"

namespace ukrt {
namespace {

struct Avx512Bf16 : Avx512 {
  static UKRT_INLINE Floats multiply_add(Floats sum, Words a, Words b) {
    return _mm512_dpbf16_ps(sum, bits_as<__m512bh>(a), bits_as<__m512bh>(b));
  }
  static UKRT_INLINE Halves to_bf16(Words w) {
    return bits_as<Halves>(_mm512_cvtneps_pbh(floats(w)));
  }
};

using Simd = Avx512Bf16;
using Bf16Op = PlainWordOp<Simd, FloatMath<Simd>, AsWords<Simd>, AsWords<Simd>, Bf16<Simd>>;

}  // namespace
}  // namespace ukrt
