// What band functions ask of a word op (word_op.h), beyond what the register block does.
//
// Its lhs must be whole words. Its Simd must have load_part<V>(at, bytes), which gives zeros for
// the rest, and store_part(at, bytes, value).
#pragma once

#include "runtime/core/word_op.h"
#include "runtime/host/panel.h"

namespace ukrt {
namespace {

// Loads and stores a vector of sums as Raw outputs: all of it, or its first `lanes` if Part.
template <class Op, class Raw>
struct OutputForm {
  using Acc = typename Op::Acc;
  using Simd = typename Op::Simd;
  static constexpr Index kBytes = sizeof(Raw) / Op::kLanes;

  template <bool Part>
  static UKRT_INLINE Acc load(const Byte* at, Index lanes) {
    const Raw raw = Part ? Simd::template load_part<Raw>(at, lanes * kBytes) : ukrt::load<Raw>(at);
    if constexpr (kBytes == 4)
      return raw;
    else
      return bits_as<Acc>(Op::Narrow::widen(raw));
  }
  template <bool Part>
  static UKRT_INLINE void store(Byte* at, Index lanes, Acc sum) {
    Raw raw;
    if constexpr (kBytes == 4)
      raw = sum;
    else
      raw = Op::Narrow::narrow(Simd::words(sum));
    Part ? Simd::store_part(at, lanes * kBytes, raw) : ukrt::store(at, raw);
  }
};

template <class Op, class Visit>
UKRT_INLINE __attribute__((flatten)) void with_output_form(const Band& band, Visit visit) {
  if constexpr (requires { typename Op::Narrow::Raw; }) {
    if (band.narrow_out) return visit(OutputForm<Op, typename Op::Narrow::Raw>{});
  }
  visit(OutputForm<Op, typename Op::Acc>{});
}

template <class Op, int Rows>
UKRT_INLINE void find_row_offsets(const Band& band) {
  if constexpr (requires { Op::offset(Op::zero(), 0); }) {
    if (!band.knows_offsets)
      Op::template offsets_of_runs<Rows>(band.a, band.a_row, band.k, band.row_offsets);
  }
}

template <class Op>
UKRT_INLINE auto less_row_offset(typename Op::Acc sum, const Band& band, int row) {
  if constexpr (requires { Op::offset(sum, 0); }) sum = Op::offset(sum, band.row_offsets[row]);
  return sum;
}

// For 16-bit floats with no instruction of their own. Panels take their lhs as f32.
template <class Simd, template <class> class Half>
using WidenedOp = PlainWordOp<Simd, FloatMath<Simd>, AsWords<Simd>, Half<Simd>, Half<Simd>>;

}  // namespace
}  // namespace ukrt
