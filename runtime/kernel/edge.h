// Stores the last vector of each row of a block, where only some of its lanes are outputs.
#pragma once

#include "runtime/kernel/op.h"
#include "runtime/simd/vector.h"

namespace ukrt {
namespace {

// Adds the old output and the bias, where there are any, to the first `lanes` of a sum.
template <class Op, int Bytes>
UKRT_INLINE auto with_addends(typename Op::Acc sum, bool accumulate, const Byte* old,
                              const Byte* bias, Index column, Index lanes) {
  if (accumulate) sum = Op::add(sum, Op::template load_part<Bytes>(old, lanes));
  if (bias != nullptr) sum = Op::add(sum, Op::template load_part<4>(bias + 4 * column, lanes));
  return sum;
}

// Without masks an edge is many branches. So the sums wait in memory, and all of an op's blocks
// share these two functions. This one leaves each sum as its output should be.
template <class Op, int Bytes>
__attribute__((noinline)) void finish_sums(const Job& job, const Byte* bias, const Byte* out,
                                           typename Op::Acc* sums, Index rows, Index column) {
  for (Index i = 0; i < rows; ++i) {
    sums[i] = with_addends<Op, Bytes>(sums[i], job.accumulate, out + i * job.out.row, bias, column,
                                      job.n_rest - column);
    if constexpr (Bytes == 2) Op::store_narrow(reinterpret_cast<Byte*>(sums + i), 0, sums[i]);
  }
}

// Two moves that may overlap cover from Piece bytes to twice as many.
template <int Rows, int Vector, int Piece = Vector / 2>
UKRT_INLINE void move_parts(const Byte* from, Byte* to, Index row, Index bytes) {
  if constexpr (Piece > 2) {
    if (bytes < Piece) return move_parts<Rows, Vector, Piece / 2>(from, to, row, bytes);
  }
  each_of<Rows, 1>([&](int i, int) {
    store(to, load<Chunk<Piece>>(from + i * Vector));
    store(to + bytes - Piece, load<Chunk<Piece>>(from + i * Vector + bytes - Piece));
    to = opaque(to + row);
  });
}

template <int Rows, int Vector>
__attribute__((noinline)) void store_parts(const void* from, Byte* to, Index row, Index bytes) {
  move_parts<Rows, Vector>(static_cast<const Byte*>(from), to, row, bytes);
}

// The vectors begin at this `column` of the job's last ones.
template <class Op, int Rows>
UKRT_INLINE void store_edge(const Job& job, const Byte* bias, Byte* out,
                            typename Op::Acc (&sums)[Rows], Index column) {
  const Index lanes = job.n_rest - column, row = job.out.row;
  const bool accumulate = job.accumulate;
  with_output_size<Op>(job, [&]<int Bytes>() UKRT_ALWAYS {
    Byte* to = out + column * Bytes;
    if constexpr (Op::Simd::kMasksAll) {
      each_of<Rows, 1>([&](int i, int) {
        Op::template store_part<Bytes>(
            to, lanes, with_addends<Op, Bytes>(sums[i], accumulate, to, bias, column, lanes));
        to += row;
      });
    } else {
      if (Bytes == 2 || accumulate || bias != nullptr)
        finish_sums<Op, Bytes>(job, bias, to, sums, opaque(Rows), opaque(column));
      store_parts<Rows, sizeof(*sums)>(sums, to, row, lanes * Bytes);
    }
  });
}

}  // namespace
}  // namespace ukrt
