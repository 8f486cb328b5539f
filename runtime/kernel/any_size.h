// Makes a word op into kernels for whole matmuls. These take any number of rows, columns and steps
// in one pass, and can read a plain rhs where it lies. The lhs and the output are row-major.
#pragma once

#include "runtime/kernel/dot_loop.h"
#include "runtime/kernel/strip.h"
#include "runtime/move/transpose_words.h"

namespace ukrt {
namespace {

// Few sums cannot hide the instruction's latency, so they get two chains of alternate steps, and
// one row of a narrow panel takes two panels at once.
template <class Op>
constexpr Shape panel_shape(Shape shape, int vectors) {
  shape.n0 = vectors * Op::kLanes;
  shape.tiles = shape.rows == 1 && vectors < 4 && !shape.ragged ? 2 : 1;
  shape.chains = shape.rows < kLowestEvenStrip || vectors == 1 ? 2 : 1;
  return shape;
}

// Calls run(cursor, out, excess) for each strip of a job.
template <class Op, Shape S, class Run>
UKRT_INLINE void each_strip(const Job& job, const Byte* rhs, Index rhs_step, Byte* pack_to,
                            const Byte* bias, Byte* out, const int32_t* excess, Run run) {
  const Byte* lhs = job.lhs.data;
  for (Index left = S.packs || S.rows < kLowestEvenStrip ? 1 : job.strips;;) {
    run(Cursor{lhs, job.lhs.row, job.lhs.row, S.depth == 1 ? job.lhs.step : 4, rhs, job.rhs.tile,
               rhs_step, pack_to, job.ahead, bias, job.n_rest},
        out, excess);
    if (--left == 0) return;
    lhs += S.rows * job.lhs.row;
    out += S.rows * job.out.row;
    if constexpr (Op::kOffset != 0) excess += S.rows;
  }
}

// Not inlined: GCC would move the K loop's pointers in and out of vector registers.
template <class Op, Shape S>
__attribute__((noinline)) void run_last_panel(const Job& job, Byte* pack_to, const Byte* bias,
                                              Byte* out, const int32_t* excess) {
  each_strip<Op, S>(job, job.last_rhs, job.last_step, pack_to, bias, out, excess,
                    [&](Cursor at, Byte* to, const int32_t* its_excess) UKRT_ALWAYS {
                      OuterLoop<Op, S>::run(job, at, to, job.out.row, its_excess);
                    });
}

template <class Op, Shape S, int Vectors = 1>
UKRT_INLINE void run_rest(const Job& job, const int32_t* excess) {
  if constexpr (Vectors * Op::kLanes < S.n0) {
    if (job.n_rest > Vectors * Op::kLanes) return run_rest<Op, S, Vectors + 1>(job, excess);
  }
  constexpr Shape kRagged = [](Shape shape) { return shape.ragged = true, shape; }(S);
  const Index columns = job.n * S.n0;
  run_last_panel<Op, panel_shape<Op>(kRagged, Vectors)>(
      job, S.packs ? job.pack_to + steps_of(job) * columns * 4 : nullptr,
      job.bias != nullptr ? job.bias + columns * 4 : nullptr, job.out.data + job.n * job.out.across,
      excess);
}

// Not inlined, so that a narrow product does not pay for its frame.
template <class Op, Shape S>
__attribute__((noinline)) void run_whole_panels(const Job& job, const int32_t* excess) {
  each_strip<Op, S>(job, job.rhs.data, job.rhs.step, job.pack_to, job.bias, job.out.data, excess,
                    [&](Cursor at, Byte* to, const int32_t* its_excess) UKRT_ALWAYS {
                      run_across<Op, S>(job, at, to, job.out.row, job.n, its_excess);
                    });
  if (job.n_rest > 0) run_rest<Op, S>(job, excess);
}

template <class Op, Shape S>
void run_panels(const Job& job) {
  int32_t room[Op::kOffset != 0 ? kMostStripsAtOnce * S.rows : 1];
  int32_t* const excess = Op::kOffset != 0 ? room : nullptr;
  if constexpr (Op::kOffset != 0) {
    for (Index row = 0; row < job.strips * S.rows; row += S.rows) {
      Op::template excess_of_rows<S.rows>(job.lhs.data + row * job.lhs.row, job.lhs.row,
                                          4 * job.k + job.k_rest, excess + row);
    }
  }
  if constexpr (S.rows <= kPanelRows) {
    if (job.n > 0) return run_whole_panels<Op, S>(job, excess);
  }
  run_rest<Op, S>(job, excess);
}

template <class Op, int Depth>
constexpr Shape whole_panel(int rows, bool plain, bool packs = false) {
  // Steps of one row lie in a plain rhs as they do in a packed one.
  return panel_shape<Op>({.n0 = 0,
                          .rows = rows,
                          .tiles = 0,
                          .depth = Depth,
                          .plain = plain && Depth > 1,
                          .packs = packs},
                         rows > kPanelRows ? 1 : Op::Simd::kRegisters / 8);
}

template <class Op, int Depth, bool Plain, int... Rows>
consteval Kernels<1> panel_kernel(Type type, Element lhs, Indices<Rows...> /*rows*/) {
  constexpr Shape kTallest = whole_panel<Op, Depth>(kPanelRows, Plain, true);
  Kernels<1> row = kernel_row(type, lhs, kTallest.n0, Depth,
                              Strip{run_panels<Op, whole_panel<Op, Depth>(Rows + 1, Plain)>,
                                    nullptr, Rows + 1, 1, true, Rows + 1 >= kLowestEvenStrip}...);
  row.at->layout = Plain ? Layout::kRows : Layout::kPacked;
  row.at->lanes = Op::kLanes;
  if constexpr (Plain || kWidens<Op>) row.at->run_and_pack = run_panels<Op, kTallest>;
  if constexpr (Op::kLanes == 16)
    row.at->run_narrow = run_panels<Op, whole_panel<Op, Depth>(kNarrowRows, Plain)>;
  return row;
}

// A row for each Layout. A word of Op's lhs holds Depth elements of `lhs`. DotOp reads the type's
// own lhs, and WideOp takes the words that Op makes of its rhs.
template <class Op, int Depth, class DotOp = Op, class WideOp = Op>
consteval auto any_size(Type type, Element lhs) {
  Kernels<1> repacked = panel_kernel<WideOp, Depth, false>(type, lhs, indices<kPanelRows>());
  repacked.at->layout = Layout::kRepacked;
  repacked.at->rhs_tile_bytes = 4 * repacked.at->nr;
  auto rows = join(panel_kernel<Op, Depth, false>(type, lhs, indices<kPanelRows>()),
                   panel_kernel<Op, Depth, true>(type, lhs, indices<kPanelRows>()),
                   dot_kernel<DotOp, 1, 2, 3, 4, 5, kPanelRows>(type), repacked);
  // The last three strips share the shortfall, since low ones wait for L2.
  for (Kernel& row : rows.at) {
    for (Index left = kPanelRows + 1; left <= kMostRows; ++left)
      row.tallest[left - 1] = static_cast<uint8_t>(ceil_div(left, ceil_div(left, kPanelRows)) - 1);
  }
  using Simd = typename Op::Simd;
  if constexpr (kWidens<Op>) {
    rows.at[static_cast<int>(Layout::kRepacked)].transpose_words =
        WordTransposer<Simd, typename Op::Rhs>::run;
  } else {
    for (Kernel& row : rows.at) row.transpose_words = WordTransposer<Simd, AsWords<Simd>>::run;
  }
  return rows;
}

template <class Op>
using Unchanged = Op;

// 16-bit floats with no instruction of their own take their lhs as f32.
template <class Simd, template <class> class Half, template <class> class Adapt>
consteval auto halves_of_any_size(Type mixed, Type type, Type narrow) {
  using Op = Adapt<MixedOp<Simd, Half>>;
  using Wide = Adapt<F32Op<Simd>>;
  return join(any_size<Op, 1, Op, Wide>(mixed, kF32),
              also_for(narrow, any_size<Op, 1, PlainHalfOp<Simd, Half>, Wide>(type, kF32)));
}

template <class Simd, template <class> class Adapt = Unchanged>
consteval auto floats_of_any_size() {
  return join(
      any_size<Adapt<F32Op<Simd>>, 1>(Type::kF32, kF32),
      halves_of_any_size<Simd, F16, Adapt>(Type::kF32F16, Type::kF16, Type::kF16ToF16),
      halves_of_any_size<Simd, Bf16, Adapt>(Type::kF32Bf16, Type::kBf16, Type::kBf16ToBf16));
}

// Bytes with no instruction of their own take their lhs as s16.
template <class Simd>
consteval auto integers_of_any_size() {
  using Op = S16Op<Simd, S8Pairs>;
  using Wide = S16Op<Simd, AsWords>;
  return join(any_size<Wide, 2>(Type::kS16, kS16), any_size<Op, 2, Op, Wide>(Type::kS16S8, kS16),
              any_size<Op, 2, PlainPairOp<Simd, S8Pairs, S8Pairs>, Wide>(Type::kS8, kS16),
              any_size<Op, 2, PlainPairOp<Simd, U8Pairs, S8Pairs>, Wide>(Type::kU8S8, kS16));
}

}  // namespace
}  // namespace ukrt
