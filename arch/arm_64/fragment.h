// Every Arm op keeps a fragment's eight sums in a pair of registers, in one of two layouts.
#pragma once

#include "arch/arm_64/neon.h"
#include "runtime/kernel/strip.h"

namespace ukrt {
namespace {

// One row, left half then right.
struct RowLayout {
  static constexpr int kRows = 1;
  static constexpr int kCols = 8;

  template <class Form, class Raw = typename Form::Raw>
  static UKRT_INLINE Pair read(const Byte* at, Index /*row*/) {
    return {Form::widen(load<Raw>(at)), Form::widen(load<Raw>(at + sizeof(Raw)))};
  }
  template <class Form>
  static UKRT_INLINE void write(Byte* at, Index /*row*/, Pair sums) {
    store(at, Form::narrow(sums.first));
    store(at + sizeof(typename Form::Raw), Form::narrow(sums.second));
  }
};

// Turns two rows of four into two 2x2 squares, and back.
UKRT_INLINE Pair swap_corners(Pair p) {
  const auto first = bits_as<uint64x2_t>(p.first);
  const auto second = bits_as<uint64x2_t>(p.second);
  return {as_words(vzip1q_u64(first, second)), as_words(vzip2q_u64(first, second))};
}

// Two 2x2 squares side by side. With one row, their lower halves go unused.
template <int Rows>
struct SquareLayout {
  static constexpr int kRows = Rows;
  static constexpr int kCols = 4;

  template <class Form, class Raw = typename Form::Raw>
  static UKRT_INLINE Pair read(const Byte* at, Index row) {
    return swap_corners(
        {Form::widen(load<Raw>(at)), Form::widen(load<Raw>(at + (Rows - 1) * row))});
  }
  template <class Form>
  static UKRT_INLINE void write(Byte* at, Index row, Pair sums) {
    const Pair rows = swap_corners(sums);
    store(at, Form::narrow(rows.first));
    if constexpr (Rows == 2) store(at + row, Form::narrow(rows.second));
  }
};

// The part of an op that does not multiply. Out is the form of a 16-bit output.
template <class Sums, class Math, class Out>
struct Fragment : Sums, OpDefaults {
  static constexpr bool kNarrows = !__is_same(Out, NoNarrowOutput);
  using Sum = typename Math::Sum;
  using Acc = Two<Sum>;

  static UKRT_INLINE Acc zero() { return {Sum{}, Sum{}}; }
  static UKRT_INLINE Acc add(Acc a, Acc b) {
    const Pair x = both_as<Words>(a);
    const Pair y = both_as<Words>(b);
    constexpr auto plus = [](Words v, Words w) {
      return as_words(Math::add(bits_as<typename Math::Acc>(v), bits_as<typename Math::Acc>(w)));
    };
    return both_as<Sum>(Pair{plus(x.first, y.first), plus(x.second, y.second)});
  }
  static UKRT_INLINE Acc load_out(const Byte* at, Index row) {
    return both_as<Sum>(Sums::template read<Plain>(at, row));
  }
  static UKRT_INLINE void store_out(Byte* at, Index row, Acc sums) {
    Sums::template write<Plain>(at, row, both_as<Words>(sums));
  }
  static UKRT_INLINE Acc load_narrow(const Byte* at, Index row) {
    return both_as<Sum>(Sums::template read<Out>(at, row));
  }
  static UKRT_INLINE void store_narrow(Byte* at, Index row, Acc sums) {
    Sums::template write<Out>(at, row, both_as<Words>(sums));
  }
};

// A strip whose block is one tile. Four pipes need 32 sums to hide a multiply-add's latency, so
// smaller tiles split K into chains.
template <class Op, int M0, int N0 = 8, int Chains = most(1, 32 / (M0 * N0))>
consteval Strip tile() {
  return strip<Op, Shape{N0, M0 / Op::kRows, 1, Chains}>();
}

// For ops that take two rows at once.
consteval Kernels<1> gathering(Kernels<1> row) {
  row.at->gathers_rows = true;
  return row;
}

}  // namespace
}  // namespace ukrt
