// Ops for instructions that multiply a broadcast 32-bit word of lhs by a vector of rhs words, one
// column in each lane. A word holds one f32, two s16 or bf16, or four bytes. All of x86 and the
// generic back end work this way.
#pragma once

#include "runtime/kernel/outer_loop.h"
#include "runtime/simd/portable.h"

namespace ukrt {
namespace {

// A form says how one row or column of one step is stored, and how kLanes of them become words.
template <class Simd>
struct AsWords {
  using Raw = typename Simd::Words;
  static UKRT_INLINE Raw widen(Raw raw) { return raw; }
};

// How 16-bit floats widen, and round back as outputs.
template <class Simd>
struct F16 {
  using Raw = typename Simd::Halves;
  static UKRT_INLINE auto widen(Raw raw) { return Simd::from_f16(raw); }
  static UKRT_INLINE Raw narrow(typename Simd::Words sum) { return Simd::to_f16(sum); }
};

template <class Simd>
struct Bf16 {
  using Raw = typename Simd::Halves;
  static UKRT_INLINE auto widen(Raw raw) { return Simd::from_bf16(raw); }
  static UKRT_INLINE Raw narrow(typename Simd::Words sum) { return Simd::to_bf16(sum); }
};

// These four widen two integers to a pair of s16.
template <class Simd>
struct S8Pairs {
  using Raw = typename Simd::Halves;
  static UKRT_INLINE auto widen(Raw raw) { return Simd::from_s8_pairs(raw); }
};

template <class Simd>
struct U8Pairs {
  using Raw = typename Simd::Halves;
  static UKRT_INLINE auto widen(Raw raw) { return Simd::from_u8_pairs(raw); }
};

template <class Simd>
struct S4Pairs {
  using Raw = typename Simd::Bytes;
  static UKRT_INLINE auto widen(Raw raw) {
    const auto byte = Simd::from_u8(raw);
    // One multiply makes both shifts. Settled, or the compiler would take it apart again.
    const auto twice = byte * Simd::settled(splat<typename Simd::Words>(1U << 12 | 1U << 24));
    return Simd::words(bits_as<typename Simd::Pairs>(twice) >> 12);
  }
};

template <class Simd>
struct U4Pairs {
  using Raw = typename Simd::Bytes;
  static UKRT_INLINE auto widen(Raw raw) {
    const auto byte = Simd::from_u8(raw);
    return (byte | byte << 12) & 0x000F000FU;
  }
};

// The arithmetic of an op: its multiply-add, and how two sums add. Sums keep their own type, since
// GCC copies a register each time round a loop that changes its type.
template <class Simd>
struct FloatMath {
  using Words = typename Simd::Words;
  using Acc = typename Simd::Floats;
  static UKRT_INLINE Acc mac(Acc sum, Words a, Words b) { return Simd::multiply_add(sum, a, b); }
  static UKRT_INLINE Acc add(Acc a, Acc b) { return a + b; }
};

template <class Simd>
struct PairMath {
  using Acc = typename Simd::Words;
  static UKRT_INLINE Acc mac(Acc sum, Acc a, Acc b) { return Simd::dot_pairs(sum, a, b); }
  static UKRT_INLINE Acc add(Acc a, Acc b) { return a + b; }
};

// ROUND_EACH_STEP. Simd must be the portable one, whose bits are the same on every CPU.
template <class Simd, Element Out>
struct RoundingMath {
  using Acc = typename Simd::Words;
  static UKRT_INLINE Acc mac(Acc sum, Acc a, Acc b) {
    const Acc exact = Simd::words(Simd::multiply_add(Simd::floats(sum), a, b));
    return Out == Element::kF16 ? Simd::widen_f16(Simd::round_to_f16(exact))
                                : Simd::round_to_bf16(exact);
  }
};

struct NoNarrowOutput {
  using Raw = void;
};

template <class SimdType, class Math, class LhsForm, class RhsForm, class Out = NoNarrowOutput>
struct PlainWordOp : Math, OpDefaults {
  using Simd = SimdType;
  using Acc = typename Math::Acc;
  using Words = typename Simd::Words;
  using Lhs = LhsForm;
  using Rhs = RhsForm;
  static constexpr bool kNarrows = !__is_same(Out, NoNarrowOutput);
  static constexpr int kLanes = Simd::kLanes;
  static constexpr int kRows = 1;
  static constexpr int kCols = kLanes;
  static constexpr int kLhsBytes = sizeof(typename Lhs::Raw) / kLanes;
  static constexpr int kRhsBytes = sizeof(typename RhsForm::Raw);

  static UKRT_INLINE Acc zero() { return Acc{}; }
  static UKRT_INLINE Words load_lhs(const Byte* at, Index /*row*/, Index /*step*/) {
    return Lhs::widen(splat<typename Lhs::Raw>(load<Chunk<kLhsBytes>>(at)));
  }
  // The words of Rows adjacent rows, in the first lanes.
  template <int Rows>
  static UKRT_INLINE Words load_rows(const Byte* at, Index /*step*/) {
    return Lhs::widen(load_first<typename Lhs::Raw, Rows * kLhsBytes>(at));
  }
  static UKRT_INLINE Words load_rhs(const Byte* at, Index /*step*/) {
    return RhsForm::widen(load<typename RhsForm::Raw>(at));
  }
  static UKRT_INLINE Acc load_out(const Byte* at, Index /*row*/) { return load<Acc>(at); }
  static UKRT_INLINE void store_out(Byte* at, Index /*row*/, Acc sum) { store(at, sum); }
  static UKRT_INLINE Acc load_narrow(const Byte* at, Index /*row*/) {
    return bits_as<Acc>(Out::widen(load<typename Out::Raw>(at)));
  }
  static UKRT_INLINE void store_narrow(Byte* at, Index /*row*/, Acc sum) {
    store(at, Out::narrow(Simd::words(sum)));
  }
  template <class V>
  static UKRT_INLINE V settled(V value) {
    return Simd::settled(value);
  }

  // For kernels of any size: the first `lanes` outputs, of Bytes each.
  template <int Bytes>
  static UKRT_INLINE Acc load_part(const Byte* at, Index lanes) {
    if constexpr (Bytes == 2)
      return bits_as<Acc>(Out::widen(Simd::template load_part<typename Out::Raw>(at, 2 * lanes)));
    return Simd::template load_part<Acc>(at, 4 * lanes);
  }
  template <int Bytes>
  static UKRT_INLINE void store_part(Byte* at, Index lanes, Acc sum) {
    if constexpr (Bytes == 2) return Simd::store_part(at, 2 * lanes, Out::narrow(Simd::words(sum)));
    Simd::store_part(at, 4 * lanes, sum);
  }
};

// Op's twin that reads its lhs as finished words, which staging.h makes.
template <class Op>
struct Staged : Op {
  static constexpr bool kStaged = true;
  using Raw = typename Op::Lhs::Raw;
  using Words = typename Op::Words;
  template <int Rows>
  static UKRT_INLINE Words convert(Raw raw) {
    return Op::Lhs::widen(raw);
  }
  static UKRT_INLINE Words load_lhs(const Byte* at, Index /*row*/, Index /*step*/) {
    return splat<Words>(load<uint32_t>(at));
  }
};

template <class Op>
struct WithStaging : Op {
  using Bulk = Staged<Op>;
};

template <class Simd>
using F32Op = PlainWordOp<Simd, FloatMath<Simd>, AsWords<Simd>, AsWords<Simd>>;

template <class Simd, template <class> class Half>
using PlainHalfOp = PlainWordOp<Simd, FloatMath<Simd>, Half<Simd>, Half<Simd>, Half<Simd>>;

// f32 by 16-bit floats. It also serves those by each other, once the lhs is widened.
template <class Simd, template <class> class Half>
using MixedOp = PlainWordOp<Simd, FloatMath<Simd>, AsWords<Simd>, Half<Simd>, Half<Simd>>;

// The same for mmt4d, whose mixed types have no 16-bit output.
template <class Simd, template <class> class Half>
using MixedTileOp = PlainWordOp<Simd, FloatMath<Simd>, AsWords<Simd>, Half<Simd>>;

template <class Simd, template <class> class Half>
using HalfOp = WithStaging<PlainHalfOp<Simd, Half>>;

template <class Simd, template <class> class Rhs>
using S16Op = PlainWordOp<Simd, PairMath<Simd>, AsWords<Simd>, Rhs<Simd>>;

template <class Simd, template <class> class Lhs, template <class> class Rhs>
using PlainPairOp = PlainWordOp<Simd, PairMath<Simd>, Lhs<Simd>, Rhs<Simd>>;

template <class Simd, template <class> class Lhs, template <class> class Rhs>
using BytePairOp = WithStaging<PlainPairOp<Simd, Lhs, Rhs>>;

template <class Simd, template <class> class Half, Element Out>
using EachStepOp = PlainWordOp<Simd, RoundingMath<Simd, Out>, Half<Simd>, Half<Simd>, Half<Simd>>;

}  // namespace
}  // namespace ukrt
