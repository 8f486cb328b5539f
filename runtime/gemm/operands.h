// What one thread of a whole matmul gives the driver: the operands of each block, from where they
// lie or from copies, and the epilogue of each strip.
#pragma once

#include "runtime/gemm/product.h"
#include "runtime/gemm/source.h"
#include "runtime/move/copy.h"

namespace ukrt {
namespace {

class Operands {
 public:
  Operands(const Product& product, Byte* workspace)
      : product_(product),
        p_(product.p),
        plan_(product.plan),
        kernel_(*plan_.kernel),
        lhs_(workspace),
        rhs_(lhs_ + plan_.lhs_bytes),
        sums_(rhs_ + plan_.rhs_bytes) {}

  // Computes a rectangle of each of these products of the batch.
  void run(Range items, Range rows, Range tiles) {
    const ukrt_batch_t& batch = product_.batch;
    Job whole = product_.whole;
    for (item_ = items.first; item_ < items.first + items.count; ++item_) {
      const Job& first = product_.whole;
      const Index b_bytes =
          plan_.copies_rhs ? 0 : item_ * batch.b_stride * (kernel_.rhs_nibbles / 2);
      if (plan_.lhs_steps == 0)
        whole.lhs.data = first.lhs.data + item_ * batch.a_stride * kernel_.lhs_bytes;
      whole.rhs.data = first.rhs.data + b_bytes;
      whole.last_rhs = first.last_rhs + b_bytes;
      whole.out.data = first.out.data + item_ * batch.out_stride * kernel_.out_bytes;
      drive(plan_, whole, rows, tiles, *this);
    }
  }

  // This and finish are as InPlace describes them.
  void supply(const Block& block, Job& job) {
    const Range depth = elements_of(block.steps, kernel_.kr_shift, p_.k);
    const bool ragged = block.tiles.first >= plan_.ragged_from;
    columns_ = elements_of(block.tiles, kernel_.nr_shift, p_.n);
    if (plan_.lhs_steps != 0) supply_lhs(block, depth, job);
    if (plan_.copies_rhs || (ragged && p_.weights == nullptr)) {
      const Element element = traits_of(kernel_.type).rhs;
      const Index offset = item_ * product_.batch.b_stride + columns_.first * p_.b.column_stride +
                           block.steps.first * run_of(element, kernel_.kr) * p_.b.row_stride;
      pack_rhs(kernel_,
               {p_.b.data, offset, p_.b.column_stride, p_.b.row_stride, columns_.count, depth.count,
                element},
               rhs_, product_.cpu);
      use_packed_rhs(kernel_, rhs_, block.steps.count, job);
    }
    if (plan_.packs_on_use) job.pack_to = rhs_;
    buffered_ = plan_.buffers_sums || ragged;
    finishes_ = (buffered_ || product_.has_epilogue) && depth.first + depth.count == p_.k;
    out_offset_ = item_ * product_.batch.out_stride + block.rows.first * p_.out.row_stride +
                  columns_.first * p_.out.column_stride;
    if (buffered_) supply_sums(block, job);
    if (kernel_.layout == Layout::kRows && p_.m <= kReadBoundRows && !finishes_) align_columns(job);
  }

  // The epilogue, while the strip's sums are in L1.
  Byte* finish(const Job& strip) {
    if (!finishes_) return InPlace::finish(strip);
    const Rowwise& rowwise = rowwise_for(product_.cpu);
    const Element out = traits_of(kernel_.type).out;
    const Index bytes = kernel_.out_bytes;
    const Byte* const bias = p_.bias != nullptr ? address_of(p_.bias, columns_.first, 32) : nullptr;
    Byte* const to = address_of(p_.out.data, out_offset_, bits_of(out));
    const Loop down = {strip.m0, strip.out.row, p_.out.row_stride * bytes};
    const bool narrows_in_place = bytes == 2 && p_.out.column_stride == 1;
    for (Index row = 0; row < strip.m0; ++row) {
      Byte* const sums = strip.out.data + row * down.from;
      if (product_.has_epilogue)
        rowwise.add_and_clamp(out == kS32 ? kS32 : kF32, sums, bias, product_.bounds,
                              columns_.count);
      if (bytes == 2)
        rowwise.narrow(out, sums, narrows_in_place ? to + row * down.to : sums, columns_.count);
    }
    if (buffered_ && !narrows_in_place) {
      const Loop along = {columns_.count, bytes, p_.out.column_stride * bytes};
      copy_box(movers_for(product_.cpu), {strip.out.data, to, bytes, {down, along, kOnce, kOnce}});
    }
    out_offset_ += strip.m0 * p_.out.row_stride;
    return buffered_ && !plan_.keeps_sums ? sums_ : InPlace::finish(strip);
  }

 private:
  // In elements, of `total`.
  static constexpr Range elements_of(Range tiles, int shift, Index total) {
    return {tiles.first << shift, least(tiles.count << shift, total - (tiles.first << shift))};
  }

  // The copy holds each block of K in turn: row-major for a kernel of any size, and else as tiles.
  void supply_lhs(const Block& block, Range depth, Job& job) {
    const Index offset = item_ * product_.batch.a_stride + block.rows.first * p_.a.row_stride;
    const Range steps = block.steps;
    const bool all_of_k = plan_.lhs_steps > plan_.kc;
    const Index row_bytes = kernel_.lhs_row_bytes;
    Byte* const to = lhs_ + (all_of_k ? steps.first * plan_.mc * row_bytes : 0);
    const bool dense = kernel_.lanes == 0;
    job.lhs.data = to;
    job.lhs.row = dense ? row_bytes : steps.count * row_bytes;
    job.lhs.step = dense ? kernel_.mr * row_bytes : row_bytes;
    job.lhs.tile = dense ? steps.count * job.lhs.step : 0;
    const bool same_rows = held_offset_ == offset && held_rows_ == block.rows.count;
    if (same_rows && steps.first >= held_steps_.first &&
        steps.first < held_steps_.first + held_steps_.count)
      return;
    held_offset_ = offset;
    held_rows_ = block.rows.count;
    held_steps_ = all_of_k ? Range{0, steps.first + steps.count} : steps;
    const Lines rows = {p_.a.data,        offset + depth.first * p_.a.column_stride,
                        p_.a.row_stride,  p_.a.column_stride,
                        block.rows.count, depth.count,
                        product_.a};
    dense ? pack_lines(rows, kernel_.lhs, kernel_.mr, kernel_.kr, to, product_.cpu)
          : copy_lines(rows, kernel_.lhs, to, job.lhs.row, product_.cpu);
  }

  void supply_sums(const Block& block, Job& job) {
    job.out.data = sums_;
    job.out.across = Index{4} * kernel_.nr;
    job.out.row = block.tiles.count * job.out.across;
    job.out.down = kernel_.lanes == 0 ? job.m0 * job.out.row : 0;
    job.narrow_out = false;
    if (!job.accumulate || block.steps.first > 0) return;
    const Element out = traits_of(kernel_.type).out;
    copy_lines({p_.out.data, out_offset_, p_.out.row_stride, p_.out.column_stride, block.rows.count,
                columns_.count, out},
               out == kS32 ? kS32 : kF32, sums_, job.out.row, product_.cpu);
  }

  // A few rows wait on their loads of b, which are slower if they straddle cache lines. This takes
  // off the columns before the first whole line. So low a strip sums every column alike.
  void align_columns(Job& job) {
    const Index element = kernel_.rhs_nibbles / 2;
    const Index bytes = -reinterpret_cast<Index>(job.rhs.data) & (kCacheLine - 1);
    if (bytes == 0 || bytes % element != 0 || bytes >= job.rhs.tile ||
        p_.b.row_stride * element % kCacheLine != 0 || job.n < 2 * kFewTiles)
      return;
    Job lead = job;
    lead.n = 0;
    lead.n_rest = bytes / element;
    lead.last_rhs = job.rhs.data;
    run_strips(&kernel_, lead, job.m, InPlace{});
    const Index columns = columns_.count - lead.n_rest;
    job.n = columns >> kernel_.nr_shift;
    job.n_rest = columns & (kernel_.nr - 1);
    job.rhs.data += bytes;
    job.last_rhs = job.rhs.data + job.n * job.rhs.tile;
    job.out.data += lead.n_rest * (job.narrow_out ? 2 : 4);
  }

  const Product& product_;
  const ukrt_matmul_params_t& p_;
  const Plan& plan_;
  const Kernel& kernel_;
  Byte *lhs_, *rhs_, *sums_;
  Index item_ = 0;
  // What the copy of the lhs holds.
  Index held_offset_ = 0, held_rows_ = 0;
  Range held_steps_ = {};
  // Of the block in hand.
  Range columns_ = {};
  Index out_offset_ = 0;  // of its next strip
  bool buffered_ = false, finishes_ = false;
};

}  // namespace
}  // namespace ukrt
