// Tiles one column wide and one vector deep. With them, a few rows times a column-major rhs, or a
// matrix times a few columns, needs no pack and wastes no lanes.
#pragma once

#include "runtime/core/region.h"
#include "runtime/core/word_op.h"

namespace ukrt {
namespace {

// Made from a word op on floats. Each lane sums its own k, and the lanes are added at the end.
template <class Op>
struct DotOp {
  using Simd = typename Op::Simd;
  using Acc = typename Op::Acc;
  using Words = typename Op::Words;
  using Out = typename Op::Narrow;
  static constexpr bool kAddsLanes = true;
  static constexpr int kRows = 1;
  static constexpr int kCols = 1;
  static constexpr int kRhsBytes = Op::kRhsBytes;

  static UKRT_INLINE Acc zero() { return Acc{}; }
  static UKRT_INLINE Words load_lhs(const Byte* at, Index /*row*/, Index step) {
    return Op::load_rhs(at, step);
  }
  static UKRT_INLINE Words load_rhs(const Byte* at, Index step) { return Op::load_rhs(at, step); }
  static UKRT_INLINE Acc mac(Acc sum, Words a, Words b) { return Op::mac(sum, a, b); }
  static UKRT_INLINE Acc load_out(const Byte* at, Index /*row*/) { return Acc{load<float>(at)}; }
  static UKRT_INLINE void store_out(Byte* at, Index /*row*/, Acc sum) { store(at, total(sum)); }
  static UKRT_INLINE Acc load_narrow(const Byte* at, Index /*row*/)
    requires requires { typename Out::Raw; }
  {
    return bits_as<Acc>(Out::widen(typename Out::Raw{load<uint16_t>(at)}));
  }
  static UKRT_INLINE void store_narrow(Byte* at, Index /*row*/, Acc sum) {
    store(at, static_cast<uint16_t>(Out::narrow(splat<Words>(total(sum)))[0]));
  }

 private:
  static UKRT_INLINE float total(Acc sum) {
    return reduce(sum, [](auto a, auto b) { return a + b; });
  }
};

template <class Op>
consteval auto dot_tiles(Type type) {
  const int k0 = Op::kRhsBytes * 8 / traits_of(type).rhs_bits;
  constexpr int kTiles = Op::kLanes / 4;  // 16 sums in 32 registers, or 8 in 16
  // Plain matrices are seldom aligned, and loads that straddle lines need the help of a prefetch.
  constexpr auto shape = [](int rows, int tiles) {
    return Shape{.n0 = 1, .rows = rows, .tiles = tiles, .lookahead = rows < 4 ? 1024 : 0};
  };
  return join(kernel<DotOp<Op>, shape(1, 3)>(type, 1, k0),
              kernel<DotOp<Op>, shape(2, 3)>(type, 2, k0),
              kernel<DotOp<Op>, shape(4, kTiles)>(type, 4, k0));
}

template <class Simd>
consteval auto float_dot_tiles() {
  return join(dot_tiles<F32Op<Simd>>(Type::kF32),
              also_for(Type::kF16ToF16, dot_tiles<PlainHalfOp<Simd, F16>>(Type::kF16)),
              also_for(Type::kBf16ToBf16, dot_tiles<PlainHalfOp<Simd, Bf16>>(Type::kBf16)));
}

}  // namespace
}  // namespace ukrt
