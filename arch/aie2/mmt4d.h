// mmt4d with no cache driver and no fallback. All of it inlines, so that a caller with constant
// sizes keeps only the checks and the register blocks that those sizes need.
#pragma once

#include "arch/aie2/fill.h"
#include "arch/aie2/ops.h"
#include "arch/aie2/overlap.h"
#include "runtime/check/mmt4d_call.h"
#include "runtime/kernel/strip.h"

namespace ukrt::aie2 {
namespace {

// Blocks of Rows whole tiles down, from tile `first` on. Returns the next tile.
template <class TileOp, int Rows>
UKRT_INLINE Index run_down(const Job& job, Index first) {
  for (; first + Rows <= job.m / TileOp::kRows; first += Rows) {
    Cursor at = cursor_of<TileOp>(job, 0);
    at.lhs += first * job.lhs.tile;
    at.lhs_fragment = job.lhs.tile;
    Byte* out = job.out.data + first * job.out.down;
    run_across<TileOp, Shape{TileOp::kCols, Rows, 2}>(job, at, out, job.out.down, job.n, nullptr);
  }
  return first;
}

// Eight integer tiles of sums take 8 of the 9 accumulators. A step's eight multiplies then need at
// most 12 loads, of the 16 that can issue meanwhile, and each rhs shuffle serves four of them.
template <class TileOp>
UKRT_INLINE __attribute__((flatten)) void run_tiles(const Job& job) {
  // Both modes are the core's own state, which other code changes and relies on.
  const unsigned rounding = get_rnd();
  const unsigned saturation = get_sat();
  set_rnd(rnd_conv_even);
  clr_sat();
  run_down<TileOp, 1>(job, run_down<TileOp, 4>(job, 0));
  set_rnd(rounding);
  set_satmode(saturation);
}

UKRT_INLINE bool has_row_major_tiles(const View<4>& view) {
  return view.stride[2] == view.size[3] && view.stride[3] == 1;
}

template <Type T>
UKRT_INLINE bool output_is_input(const Job& r) {
  constexpr Index kLhsBytes = bytes_of(Op<T>::kRows * Op<T>::kDepth, traits_of(T).lhs_bits);
  constexpr Index kOutBytes = bytes_of(Op<T>::kRows * Op<T>::kCols, traits_of(T).out_bits);
  TileGrid out = {r.out.data, {r.m / Op<T>::kRows, r.out.down}, {r.n, r.out.across}, kOutBytes};
  return share_a_byte(
             out, {r.lhs.data, {r.m / Op<T>::kRows, r.lhs.tile}, {r.k, r.lhs.step}, kLhsBytes}) ||
         share_a_byte(out, {r.rhs.data, {r.n, r.rhs.tile}, {r.k, r.rhs.step}, Op<T>::kRhsBytes});
}

template <Type T>
UKRT_INLINE Status run_checked(const Mmt4dCall& call) {
  const View<4>& out = call.out;
  if (out.size[2] != Op<T>::kRows || out.size[3] != Op<T>::kCols || call.k0 != Op<T>::kDepth) {
    return IREE_UK_STATUS_UNSUPPORTED;
  }
  const bool no_depth = call.lhs.size[1] == 0;
  if (is_empty(out) || (no_depth && call.accumulate)) return kOk;
  if (!has_row_major_tiles(out)) return IREE_UK_STATUS_UNSUPPORTED;
  if (no_depth) {
    return fill_runs({out.buffer,
                      out.offset,
                      {1, 1, out.size[0], out.size[1], Op<T>::kRows * Op<T>::kCols},
                      {0, 0, out.stride[0], out.stride[1], 1}},
                     traits_of(T).out_bits, 0);
  }
  const bool k_major = call.rhs.stride[2] == 1 && call.rhs.stride[3] == Op<T>::kCols;
  if (!has_row_major_tiles(call.lhs) || !(k_major || has_row_major_tiles(call.rhs))) {
    return IREE_UK_STATUS_UNSUPPORTED;
  }
  const Job r = job_of(call);
  if (!is_aligned(r.lhs.data, r.lhs.tile, r.lhs.step) ||
      !is_aligned(r.rhs.data, r.rhs.tile, r.rhs.step) ||
      !is_aligned(r.out.data, r.out.down, r.out.across)) {
    return IREE_UK_STATUS_MISALIGNED;
  }
  if (output_is_input<T>(r)) return IREE_UK_STATUS_OUTPUT_IS_INPUT;
  k_major ? run_tiles<Op<T>>(r) : run_tiles<TransposingOp<T>>(r);
  return kOk;
}

// Holds kernels for these types only.
template <Type... Types>
UKRT_INLINE Status mmt4d(const iree_uk_mmt4d_params_t& p) {
  Mmt4dCall call;
  if (const Status status = check_mmt4d(p, call)) return status;
  Status status = IREE_UK_STATUS_UNSUPPORTED;
  if ((p.flags & kEachStep) == 0) {
    ((status = call.type == Types ? run_checked<Types>(call) : status), ...);
  }
  return status;
}

}  // namespace
}  // namespace ukrt::aie2
