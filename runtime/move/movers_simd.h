// The table of movers.h, for any vector width.
#pragma once

#include "runtime/move/interleave.h"

namespace ukrt {
namespace {

template <class Vectors, int... Run, int... Block>
consteval Movers make_movers(Indices<Run...> /*runs*/, Indices<Block...> /*blocks*/) {
  constexpr int kSides = Movers::kSideSizes;
  Movers movers = {.copy_run = {copy_runs<Vectors, 1 << Run>...},
                   .join_runs = {copy_runs<Vectors, 16, 4>, copy_runs<Vectors, 32, 2>},
                   .transpose = {},
                   .interleave = {},
                   .copy_long_run = copy_long_runs<Vectors::kWidth>,
                   .compact = {compact_rows<1>, compact_rows<2>, compact_rows<4>},
                   .fill = fill_runs<Vectors>,
                   .end_streaming = Vectors::end_streaming};
  ((movers.transpose[Block / kSides / kSides][Block / kSides % kSides][Block % kSides] =
        transpose_function<Vectors, 1 << (Block / kSides / kSides), 1 << (Block / kSides % kSides),
                           1 << (Block % kSides)>()),
   ...);
  if constexpr (Vectors::kWidth >= 32) add_interleaving<Vectors>(movers);
  return movers;
}

template <class Vectors>
consteval Movers make_movers() {
  return make_movers<Vectors>(
      indices<Movers::kRunSizes>(),
      indices<Movers::kUnitSizes * Movers::kSideSizes * Movers::kSideSizes>());
}

}  // namespace
}  // namespace ukrt
