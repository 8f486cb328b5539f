// Multiplies a block with a panel kernel.
#include "runtime/host/block.h"
#include "runtime/host/weights.h"

namespace ukrt {
namespace {

void supply_a(Block& block, Range depth, Band& band) {
  const ukrt_matmul_params_t& p = block.p;
  const Plan& plan = block.plan;
  const Kernel& sizes = plan.panels->sizes;
  const Index bytes = plan.a_bits / 8;
  band.a = address_of(
      p.a.data,
      block.a_offset + block.rows.first * p.a.row_stride + depth.first * p.a.column_stride,
      plan.a_bits);
  band.a_row = p.a.row_stride * bytes;
  band.row_offsets = reinterpret_cast<int32_t*>(block.rhs) - block.rows.count;
  band.knows_offsets = block.packed_depth == depth.first;
  block.packed_depth = depth.first;
  if (plan.lhs_in_place) return;
  const Loop rows = {block.rows.count, band.a_row, plan.depth / sizes.k0 * sizes.lhs_row_bytes};
  const Loop columns = {depth.count, p.a.column_stride * bytes, bytes};
  if (!band.knows_offsets) {
    load_rows({band.a, block.lhs, bytes, {rows, columns, kOnce, kOnce}},
              widens_a(*plan.panels, plan.order) ? traits_of(sizes.type).lhs : Element::kF32,
              plan.cpu);
  }
  band.a = block.lhs;
  band.a_row = rows.to;
}

Panels supply_b(const Block& block, Range depth) {
  const ukrt_matmul_params_t& p = block.p;
  const PanelKernel& kernel = *block.plan.panels;
  const Range columns = block.columns;
  const Plan& plan = block.plan;
  if (p.weights != nullptr)
    return panels_at(kernel, *p.weights, depth.first, columns.first, columns.count);
  if (!plan.rhs_in_place)
    return pack_panels(kernel, plan.order, p.b, block.b_offset, depth, columns, block.rhs,
                       plan.cpu);
  const Index offset =
      block.b_offset + depth.first * p.b.row_stride + columns.first * p.b.column_stride;
  return plain_panels(kernel, plan.order,
                      {address_of(p.b.data, offset, 4 * kernel.sizes.rhs_nibbles), p.b.row_stride,
                       p.b.column_stride},
                      columns.count);
}

// A few rows wait on their loads of b, which are slower if they straddle cache lines. This takes
// off the columns before the first whole line. So low a band sums every column alike.
void align_columns(const Block& block, Band& band) {
  const PanelKernel& kernel = *block.plan.panels;
  const Index bytes = -reinterpret_cast<Index>(band.b.first) & (kCacheLine - 1);
  const Index element = kernel.sizes.rhs_nibbles / 2;
  if (bytes == 0 || bytes % element != 0 || band.b.step % kCacheLine != 0 ||
      band.n < 8 * kernel.sizes.n0)
    return;
  const auto columns_of = [&](const Byte* first, Index count) {
    return plain_panels(kernel, Order::kRows, {first, block.p.b.row_stride, 1}, count);
  };
  Band lead = band;
  lead.n = bytes / element;
  lead.b = columns_of(band.b.first, lead.n);
  multiply_bands(kernel, lead, block.rows.count, Order::kRows);
  band.n -= lead.n;
  band.b = columns_of(band.b.first + bytes, band.n);
  band.out += lead.n * (band.narrow_out ? 2 : 4);
}

}  // namespace

void multiply_panels(Block& block) {
  const Plan& plan = block.plan;
  for (Index first = 0; first < block.p.k; first += plan.depth) {
    const Range depth = {first, least(plan.depth, block.p.k - first)};
    Band band;
    supply_a(block, depth, band);
    band.b = supply_b(block, depth);
    band.out = block.out;
    band.out_row = block.out_row;
    band.n = block.columns.count;
    band.k = depth.count;
    band.ahead = plan.ahead;
    band.packed = plan.packs_on_use ? block.rhs : nullptr;
    band.accumulate = block.accumulate || first > 0;
    band.narrow_out = block.narrow_out;
    if (plan.order == Order::kRows && block.p.m < kLowestBand) align_columns(block, band);
    multiply_bands(*plan.panels, band, block.rows.count, plan.order);
  }
}

}  // namespace ukrt
