// AIE2's matrix instructions as ops for the register block. Each fragment is one contiguous tile,
// and the hardware wants the rhs's as [K0][N0]; load_transposed takes mmt4d's [N0][K0].
#pragma once

#include "arch/aie2/target.h"
#include "runtime/kernel/op.h"

namespace ukrt::aie2 {
namespace {

template <class Sums, int Cols, int Depth, class Lhs, class Rhs, int RhsBytes>
struct Tiles : OpDefaults {
  using Acc = Sums;
  static constexpr int kRows = 4, kCols = Cols, kDepth = Depth, kRhsBytes = RhsBytes;

  static UKRT_INLINE Lhs load_lhs(const Byte* at, Index, Index) { return load_vector<Lhs>(at); }
  static UKRT_INLINE Rhs load_rhs(const Byte* at, Index) { return load_vector<Rhs>(at); }
  static UKRT_INLINE Acc load_out(const Byte* at, Index) { return load_vector<Acc>(at); }
  static UKRT_INLINE void store_out(Byte* at, Index, Acc sums) { store_vector(at, sums); }
};

template <Type T>
struct Op;

template <>
struct Op<Type::kBf16> : Tiles<v16accfloat, 4, 8, v32bfloat16, v32bfloat16, 64> {
  static UKRT_INLINE Acc zero() { return broadcast_zero_to_v16accfloat(); }
  static UKRT_INLINE v32bfloat16 load_transposed(const Byte* at) {
    return ::shuffle(load_rhs(at, 0), T16_4x8);
  }
  static UKRT_INLINE Acc mac(Acc sums, v32bfloat16 a, v32bfloat16 b) {
    return mac_4x8_8x4(a, b, sums);
  }
};

template <>
struct Op<Type::kBf16ToBf16> : Op<Type::kBf16> {
  static constexpr bool kNarrows = true;
  static UKRT_INLINE Acc load_narrow(const Byte* at, Index) {
    return ups_to_v16accfloat(load_vector<v16bfloat16>(at));
  }
  static UKRT_INLINE void store_narrow(Byte* at, Index, Acc sums) {
    store_vector(at, to_v16bfloat16(sums));
  }
};

template <>
struct Op<Type::kS8> : Tiles<v32acc32, 8, 8, v32int8, v64int8, 64> {
  static UKRT_INLINE Acc zero() { return broadcast_zero_to_v32acc32(); }
  static UKRT_INLINE v64int8 load_transposed(const Byte* at) {
    return ::shuffle(load_rhs(at, 0), T8_8x8);
  }
  static UKRT_INLINE Acc mac(Acc sums, v32int8 a, v64int8 b) {
    return mac_4x8_8x8(set_v64int8(0, a), b, sums);
  }
};

template <>
struct Op<Type::kS8S4> : Tiles<v32acc32, 8, 16, v64int8, v128int4, 64> {
  static UKRT_INLINE Acc zero() { return broadcast_zero_to_v32acc32(); }
  // No shuffle moves nibbles, so they are transposed as bytes, in two squares of 8 x 8.
  static UKRT_INLINE v128int4 load_transposed(const Byte* at) {
    const v64int8 left = ::unpack(load_vector<v64int4>(at));
    const v64int8 right = ::unpack(load_vector<v64int4>(at + kVectorBytes));
    const v64int4 top = ::pack(::shuffle(::shuffle(left, right, T64_8x2_lo), T8_8x8));
    const v64int4 bottom = ::pack(::shuffle(::shuffle(left, right, T64_8x2_hi), T8_8x8));
    return (v128int4)::concat((v32int8)top, (v32int8)bottom);
  }
  static UKRT_INLINE Acc mac(Acc sums, v64int8 a, v128int4 b) { return mac_4x16_16x8(a, b, sums); }
};

// mlir-aie's tile for i16. Its sums have 64 bits, and wrap to 32 as they are stored.
template <>
struct Op<Type::kS16> : Tiles<v16acc64, 4, 4, v16int16, v16int16, 32> {
  static UKRT_INLINE Acc zero() { return broadcast_zero_to_v16acc64(); }
  static UKRT_INLINE v32int16 load_rhs(const Byte* at, Index) {
    return set_v32int16(0, load_vector<v16int16>(at));
  }
  static UKRT_INLINE v32int16 load_transposed(const Byte* at) {
    return ::shuffle(load_rhs(at, 0), T16_4x4);
  }
  static UKRT_INLINE Acc mac(Acc sums, v16int16 a, v32int16 b) {
    return mac_4x4_4x4(set_v32int16(0, a), b, sums);
  }
  static UKRT_INLINE Acc load_out(const Byte* at, Index) {
    return lups(load_vector<v16int32>(at), 0);
  }
  static UKRT_INLINE void store_out(Byte* at, Index, Acc sums) { store_vector(at, lsrs(sums, 0)); }
};

template <Type T>
struct TransposingOp : Op<T> {
  static UKRT_INLINE auto load_rhs(const Byte* at, Index) { return Op<T>::load_transposed(at); }
};

}  // namespace
}  // namespace ukrt::aie2
