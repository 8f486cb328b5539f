// Packs the b of a whole matmul: all of it once, or a block at a time.
#pragma once

#include "runtime/core/overlap.h"
#include "runtime/core/split.h"
#include "runtime/core/types.h"
#include "runtime/host/bands.h"
#include "ukrt/matmul.h"

// The tiles follow in the same allocation.
struct alignas(64) ukrt_weights_t {
  ukrt::Index k, n, n0, k0;
  ukrt::Index panel_bytes;  // of all the tiles of n0 columns
  size_t bytes;
  ukrt::Index last_n0;  // of a last panel that is not whole
  ukrt::Type type;
  ukrt::Element element;
  bool for_panels;  // and not for the tiles of mmt4d
  ukrt::Order order;
};

namespace ukrt {

// The tiles or the panel that begin at this column.
inline const Byte* panel_at(const ukrt_weights_t& weights, Index column) {
  return reinterpret_cast<const Byte*>(&weights + 1) +
         (column >> floor_log2(static_cast<uint32_t>(weights.n0))) * weights.panel_bytes;
}

// Null if the tiles of mmt4d must do the work. Weights serve any kernel with their layout.
UKRT_INLINE const PanelKernel* panels_for(const ukrt_matmul_params_t& p, CpuBits cpu) {
  const ukrt_weights_t* const weights = p.weights;
  if (weights != nullptr && !weights->for_panels) return nullptr;
  return find_panels(type_of(p.flags), cpu, [&](const Kernel& sizes) {
    return weights == nullptr || weights->order == Order::kColumns ||
           (sizes.n0 == weights->n0 && sizes.k0 == weights->k0);
  });
}

// Of `count` columns of weights, from a row and a column that begin a step and a panel.
UKRT_INLINE Panels panels_at(const PanelKernel& kernel, const ukrt_weights_t& weights, Index row,
                             Index column, Index count) {
  const Byte* const first = panel_at(weights, column);
  return weights.order == Order::kColumns
             ? column_panels(first + row * (kernel.sizes.rhs_nibbles / 2), weights.panel_bytes)
             : packed_panels(kernel, first, weights.k, count, row);
}

// The pack type that moves elements of this size.
constexpr uint32_t move_flags(int bits) {
  const uint32_t narrow = bits == 16 ? IREE_UK_FLAG_PACK_TYPE_F16F16 : IREE_UK_FLAG_PACK_TYPE_I8I8;
  return (bits == 32 ? IREE_UK_FLAG_PACK_TYPE_I32I32 : narrow) | IREE_UK_FLAG_LITERAL_STRIDES;
}

// These two check `count` input matrices that lie `stride` apart, and are not empty.
Status check_matrices(const ukrt_matrix_t& matrix, int bits, Index rows, Index columns, Index count,
                      Index stride, uint32_t flags, Footprint& bytes);
Status check_rhs(uint32_t flags, const ukrt_matrix_t& b, Index k, Index n, Index count,
                 Index stride, Footprint& bytes);

// Packs a block of the checked matrix that begins `offset` elements into b, as dense tiles.
void pack_rhs(Type type, const ukrt_matrix_t& b, Index offset, Range depth, Range columns, Index n0,
              Index k0, Byte* to, CpuBits cpu);

// The same for a panel kernel, in an order other than kRows. Returns where the panels are.
Panels pack_panels(const PanelKernel& kernel, Order order, const ukrt_matrix_t& b, Index offset,
                   Range depth, Range columns, Byte* to, CpuBits cpu);

}  // namespace ukrt
