// The shortcut for products that take less time than planning them would.
#pragma once

#include "runtime/host/block.h"
#include "runtime/host/cpu.h"
#include "runtime/host/weights.h"

namespace ukrt {

namespace {

// Too small for a second thread, and with a b that L2 holds with ease.
constexpr Index kSmallProduct = 1 << 21;

UKRT_INLINE bool has_bounds(const ukrt_matmul_params_t& p) {
  return (bits_as<uint64_t>(p.clamp_low) | bits_as<uint64_t>(p.clamp_high)) != 0;
}

UKRT_INLINE bool try_small_panels(const ukrt_matmul_params_t& p, const PanelKernel& kernel,
                                  const TypeTraits& traits, CpuBits cpu) {
  int32_t row_offsets[256];
  alignas(kCacheLine) Byte buffer[4096];  // for b packed, or a widened
  bool in_place = true;
  const Order order = p.weights != nullptr ? p.weights->order : order_for(kernel, p, in_place);
  if (!in_place || p.m > 256) return false;
  Band band;
  band.packed = nullptr;
  if (order == Order::kRows && kernel.sizes.k0 > 1 && p.m > kRowsToPackFor) {
    const Index elements = align_up(p.n, kernel.lanes) * align_up(p.k, kernel.sizes.k0);
    const bool fits = elements * traits.rhs_bits <= 8 * Index{sizeof(buffer)};
    if (!fits && p.m > 2 * kRowsToPackFor) return false;
    band.packed = fits ? buffer : nullptr;
  }
  band.a = static_cast<const Byte*>(p.a.data);
  band.a_row = p.a.row_stride * (traits.lhs_bits / 8);
  if (widens_a(kernel, order)) {
    if (p.m * p.k * 4 > Index{sizeof(buffer)}) return false;
    load_rows({band.a, buffer, 2, {{p.m, band.a_row, p.k * 4}, {p.k, 2, 2}, kOnce, kOnce}},
              traits.lhs, cpu);
    band.a = buffer;
    band.a_row = p.k * 4;
  }
  band.b = p.weights != nullptr ? panels_at(kernel, *p.weights, 0, 0, p.n)
                                : plain_panels(kernel, order, p.b, p.n);
  band.out = static_cast<Byte*>(p.out.data);
  band.out_row = p.out.row_stride * (traits.out_bits / 8);
  band.n = p.n;
  band.k = p.k;
  band.ahead = 0;
  band.row_offsets = row_offsets;
  band.knows_offsets = false;
  band.accumulate = (p.flags & IREE_UK_FLAG_MMT4D_ACCUMULATE) != 0;
  band.narrow_out = traits.out_bits == 16;
  multiply_bands(kernel, band, p.m, order);
  return true;
}

// A small product of a row-major a and out needs no plan, and cannot overflow. Returns
// false, with nothing done, for any other call, valid or not.
UKRT_INLINE bool try_in_place(const ukrt_matmul_params_t& p) {
  const ukrt_weights_t* const weights = p.weights;
  const Index b_strides = weights != nullptr ? 0 : p.b.row_stride | p.b.column_stride;
  if ((bits_beyond(p.m | p.n | p.k, 10) |
       bits_beyond(p.a.row_stride | b_strides | p.out.row_stride, kIndexBits - 14) |
       (p.flags & ~(IREE_UK_FLAG_MMT4D_TYPE_MASK | IREE_UK_FLAG_MMT4D_ACCUMULATE |
                    IREE_UK_FLAG_LITERAL_STRIDES))) != 0 ||
      p.m * p.n * p.k == 0 || (p.m + 32) * p.n * p.k > kSmallProduct || p.a.column_stride != 1 ||
      p.out.column_stride != 1 || p.out.row_stride < p.n || p.bias != nullptr || p.threads < 0 ||
      p.a.data == nullptr || p.out.data == nullptr || has_bounds(p) ||
      (p.a.row_stride == 0 && p.m > 1)) {
    return false;
  }
  const Type type = type_of(p.flags);
  if (weights != nullptr ? weights->element != traits_of(type).rhs || weights->k != p.k ||
                               weights->n != p.n || is_block_scaled(type)
                         : p.b.data == nullptr) {
    return false;
  }
  const TypeTraits& traits = traits_of(type);
  const Index out_bytes = ((p.m - 1) * p.out.row_stride + p.n) * traits.out_bits / 8;
  const auto is_output = [&](const ukrt_matrix_t& in, Index rows, Index columns, int bits) {
    const Index reach = (rows - 1) * in.row_stride + (columns - 1) * in.column_stride;
    return runs_meet(p.out.data, out_bytes, in.data, (reach + 1) * ceil_div(bits, 8));
  };
  if (type == Type::kNone || is_output(p.a, p.m, p.k, traits.lhs_bits) ||
      (weights == nullptr &&
       ((p.b.row_stride == 0 && p.k > 1) || (p.b.column_stride == 0 && p.n > 1) ||
        is_output(p.b, p.k, p.n, traits.rhs_bits)))) {
    return false;
  }
  const CpuBits cpu = cpu_or_this(p.cpu_data);
  const PanelKernel* const panels = panels_for(p, cpu);
  return panels != nullptr ? try_small_panels(p, *panels, traits_of(type), cpu)
                           : try_small_tiles(p, type, cpu);
}

}  // namespace
}  // namespace ukrt
