// One thread's share of a whole matmul: cuts it into blocks, and finishes each one's output.
#include "runtime/host/bands.h"
#include "runtime/host/block.h"

namespace ukrt {
namespace {

// The reverse of load_rows. It spoils `sums`, which the box comes from.
void store_rows(Byte* sums, const Box& box, Element out, CpuBits cpu) {
  if (box.element_bytes != 2) return copy_box(movers_for(cpu), box);
  const Loop rows = box.dims[0];
  const Loop columns = box.dims[1];
  const auto narrow = rowwise_for(cpu).narrow;
  const bool straight_out = columns.to == 2;
  for (Index row = 0; row < rows.count; ++row, sums += rows.from)
    narrow(out, sums, straight_out ? box.to + row * rows.to : sums, columns.count);
  if (!straight_out) copy_box(movers_for(cpu), box);
}

void run_block(Block& block, Index out_offset, bool ragged) {
  const ukrt_matmul_params_t& p = block.p;
  const Plan& plan = block.plan;
  const TypeTraits& traits = traits_of(type_of(p.flags));
  const Index bytes = traits.out_bits / 8;
  const bool in_place = plan.out_in_place && !ragged;
  Byte* const sums = block.rhs + plan.rhs_bytes;
  Byte* const out = address_of(
      p.out.data,
      out_offset + block.rows.first * p.out.row_stride + block.columns.first * p.out.column_stride,
      traits.out_bits);
  const Loop rows = {block.rows.count, align_up(block.columns.count, plan.choice.kernel->n0) * 4,
                     p.out.row_stride * bytes};
  const Loop columns = {block.columns.count, bytes, p.out.column_stride * bytes};
  block.out = in_place ? out : sums;
  block.out_row = in_place ? rows.to : rows.from;
  block.narrow_out = in_place && bytes == 2;
  block.accumulate = (p.flags & IREE_UK_FLAG_MMT4D_ACCUMULATE) != 0;
  if (block.accumulate && !in_place) {
    load_rows({out, sums, bytes, {reversed(rows), reversed(columns), kOnce, kOnce}}, traits.out,
              plan.cpu);
  }
  if (!block.accumulate && p.k == 0) {
    const Loop each_row = {rows.count, 0, block.out_row};
    fill_box(movers_for(plan.cpu), {nullptr, block.out, 1, {each_row, kOnce, kOnce, kOnce}},
             columns.count * (block.narrow_out ? 2 : 4), 0);
  }
  plan.panels != nullptr ? multiply_panels(block) : multiply_tiles(block, ragged);
  if (plan.has_epilogue)
    apply_epilogue(p, plan, block.out, block.out_row, rows.count, block.columns);
  if (!in_place)
    store_rows(sums, {sums, out, bytes, {rows, columns, kOnce, kOnce}}, traits.out, plan.cpu);
}

}  // namespace

void apply_epilogue(const ukrt_matmul_params_t& p, const Plan& plan, Byte* sums, Index row_bytes,
                    Index rows, Range columns) {
  const bool is_integer = traits_of(type_of(p.flags)).out == Element::kS32;
  const Byte* const bias = p.bias != nullptr ? address_of(p.bias, columns.first, 32) : nullptr;
  const Rowwise& rowwise = rowwise_for(plan.cpu);
  for (Index row = 0; row < rows; ++row) {
    rowwise.add_and_clamp(is_integer ? Element::kS32 : Element::kF32, sums + row * row_bytes, bias,
                          plan.bounds, columns.count);
  }
}

// 16-bit values first go to the second half of their row, so that widening never overtakes them.
void load_rows(const Box& box, Element half, CpuBits cpu) {
  if (half != Element::kF16 && half != Element::kBf16) return copy_box(movers_for(cpu), box);
  const Loop rows = box.dims[0];
  const Loop columns = box.dims[1];
  const auto widen = rowwise_for(cpu).widen;
  const bool straight_in = columns.from == 2;
  if (straight_in && rows.from == 2 * columns.count && rows.to == 4 * columns.count)
    return widen(half, box.from, box.to, rows.count * columns.count);
  Byte* const halves = box.to + 2 * columns.count;
  if (!straight_in) copy_box(movers_for(cpu), {box.from, halves, 2, {rows, columns, kOnce, kOnce}});
  for (Index row = 0; row < rows.count; ++row) {
    widen(half, straight_in ? box.from + row * rows.from : halves + row * rows.to,
          box.to + row * rows.to, columns.count);
  }
}

void run_rectangle(const ukrt_matmul_params_t& p, const Plan& plan, const ukrt_batch_t& batch,
                   Index item, Range rows, Range columns, Byte* workspace) {
  Block block = {
      p, plan, item * batch.a_stride, item * batch.b_stride, workspace, workspace + plan.lhs_bytes};
  const Kernel& kernel = *plan.choice.kernel;
  const Index end = block.column_end = columns.first + columns.count;
  // A partial last tile needs the workspace. Others join it there, since a block of one is slow.
  // Which ones must not depend on the rectangle: the two ways may round subnormals differently.
  const Index last_block = least(plan.columns, Index{kernel.block_tiles} * kernel.n0);
  const bool has_ragged = plan.panels == nullptr && (p.n & (kernel.n0 - 1)) != 0;
  const Index ragged_from = has_ragged ? (p.n | (kernel.n0 - 1)) + 1 - last_block : p.n;
  const Index whole_end = most(columns.first, least(end, ragged_from));
  const Index fewest_rows = plan.panels != nullptr ? kLowestBand : 1;
  for (Index left = rows.count; left > 0; left -= block.rows.count) {
    block.rows = {rows.first + rows.count - left,
                  left > plan.rows ? least(plan.rows, left - fewest_rows) : left};
    block.packed_depth = -1;
    for (Index column = columns.first; column < end; column += block.columns.count) {
      const bool ragged = column >= whole_end;
      block.columns = {column, ragged ? end - column : least(plan.columns, whole_end - column)};
      run_block(block, item * batch.out_stride, ragged);
    }
  }
}

}  // namespace ukrt
