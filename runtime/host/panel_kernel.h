// Makes an op (band_op.h) into a PanelKernel.
#pragma once

#include "runtime/host/dot_block.h"
#include "runtime/host/panel_block.h"

namespace ukrt {
namespace {

template <class Op, int Depth, int... Rows>
consteval PanelKernel panel_kernel(Type type, CpuBits needs, Indices<Rows...> /*rows*/) {
  // 6 x 4 sums in AVX-512's 32 registers, or 6 x 2 in AVX2's 16.
  constexpr int kWidth = Op::kLanes / 4;
  // Steps of one row lie in a plain b as they do in a packed one.
  constexpr Source kPlain = Depth == 1 ? Source::kPacked : Source::kPlain;
  Kernel sizes = {};
  sizes.lhs_row_bytes = 4;
  sizes.rhs_tile_bytes = kWidth * Op::kRhsBytes;
  sizes.lhs_nibbles = 8 / Depth;
  sizes.rhs_nibbles = traits_of(type).rhs_bits / 4;
  sizes.type = type;
  sizes.m0 = kBandRows;
  sizes.n0 = kWidth * Op::kLanes;
  sizes.k0 = Depth;
  sizes.block_tiles = 1;
  return {sizes,
          needs,
          Op::kLanes,
          {{run_panels<PanelSetting<Op, Depth, kWidth, Source::kPacked>, Rows + 1>...},
           {run_panels<PanelSetting<Op, Depth, kWidth, kPlain>, Rows + 1>...},
           {DotBand<Op, Depth, dot_width(Rows + 1, Op::kLanes), Rows + 1>::run...}},
          run_panels<PanelSetting<Op, Depth, kWidth, Source::kPacking>, kBandRows>};
}

// Depth is K0.
template <class Op, int Depth>
consteval PanelKernel panel_kernel(Type type, CpuBits needs) {
  return panel_kernel<Op, Depth>(type, needs, indices<kBandRows>());
}

}  // namespace
}  // namespace ukrt
