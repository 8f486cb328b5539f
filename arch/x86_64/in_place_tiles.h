// The float tiles that read a plain rhs where it lies, whether row-major or column-major.
#pragma once

#include "arch/x86_64/dot_op.h"
#include "arch/x86_64/shapes.h"

namespace ukrt {
namespace {

template <class Simd>
consteval auto in_place_tiles() {
  return join(wide_tiles<F32Op<Simd>>(Type::kF32),
              also_for(Type::kF16ToF16, wide_tiles<PlainHalfOp<Simd, F16>>(Type::kF16)),
              also_for(Type::kBf16ToBf16, wide_tiles<PlainHalfOp<Simd, Bf16>>(Type::kBf16)),
              dot_tiles<F32Op<Simd>>(Type::kF32),
              also_for(Type::kF16ToF16, dot_tiles<PlainHalfOp<Simd, F16>>(Type::kF16)),
              also_for(Type::kBf16ToBf16, dot_tiles<PlainHalfOp<Simd, Bf16>>(Type::kBf16)));
}

}  // namespace
}  // namespace ukrt
