// What one thread of a whole matmul gives the driver: the operands of each block, from where they
// lie or from copies.
#pragma once

#include "runtime/gemm/finishing.h"

namespace ukrt {
namespace {

class Operands {
 public:
  Operands(const Product& product, Byte* workspace)
      : product_(product),
        lhs_(workspace),
        rhs_(lhs_ + plan_.lhs_bytes),
        repacked_(rhs_ + plan_.rhs_bytes),
        finishing_(product, repacked_ + plan_.repacked_bytes) {}

  // Computes a rectangle of each of these products of the batch.
  void run(Range items, Range rows, Range tiles) {
    const Job& first = product_.whole;
    const ukrt_batch_t &outer = product_.outer, &inner = product_.inner;
    // A stack of small products goes straight to the kernel.
    const bool is_one_block = kernel_.lanes != 0 && workspace_of(plan_) == 0 &&
                              !product_.has_epilogue && product_.bias_in_kernel.per_item == 0 &&
                              rows.count == p_.m && p_.m <= plan_.mc &&
                              tiles.count << kernel_.nr_shift >= p_.n && tiles.count <= plan_.nc &&
                              plan_.kc << kernel_.kr_shift >= p_.k && items_of(product_) > 1;
    Job whole = first;
    if (is_one_block) whole.bias = product_.bias_in_kernel.data;
    first_tile_ = tiles.first;
    Index i = items.first > 0 ? items.first / inner.count : 0;
    Index j = items.first - i * inner.count;
    for (item_ = items.first; item_ < items.first + items.count; ++item_) {
      offsets_ = {1, i * outer.a_stride + j * inner.a_stride,
                  i * outer.b_stride + j * inner.b_stride,
                  i * outer.out_stride + j * inner.out_stride};
      if (++j == inner.count) j = 0, ++i;
      // The job has no pointer into an operand that is copied.
      const auto shifted = [](auto* data, Index bytes) {
        return data != nullptr ? data + bytes : data;
      };
      const Index b_bytes = offsets_.b_stride * (kernel_.rhs_nibbles / 2);
      whole.lhs.data = shifted(first.lhs.data, offsets_.a_stride * kernel_.lhs_bytes);
      whole.rhs.data = shifted(first.rhs.data, b_bytes);
      whole.last_rhs = shifted(first.last_rhs, b_bytes);
      whole.out.data = shifted(first.out.data, offsets_.out_stride * kernel_.out_bytes);
      whole.ahead = plan_.ahead;
      is_one_block ? run_strips(&kernel_, whole, p_.m, InPlace{})
                   : drive(plan_, whole, rows, tiles, *this);
    }
  }

  // This and finish are as InPlace describes them.
  void supply(const Block& block, Job& job) {
    if (!is_bare_) supply_copies(block, job);
    if (kernel_.layout == Layout::kRows && p_.m <= kReadBoundRows && !finishing_.finishes())
      align_columns(job);
  }

  [[nodiscard]] bool watches_strips() const { return finishing_.watches_strips(); }
  Byte* finish(const Job& strip) {
    return is_bare_ ? InPlace::finish(strip) : finishing_.finish(strip);
  }

 private:
  void supply_copies(const Block& block, Job& job) {
    const Range depth = elements_of(block.steps, kernel_.kr_shift, p_.k);
    const Range columns = elements_of(block.tiles, kernel_.nr_shift, p_.n);
    if (plan_.lhs_steps != 0) supply_lhs(block, depth, job);
    if (plan_.copies_rhs || (block.tiles.first >= plan_.ragged_from && p_.weights == nullptr)) {
      const Element element = traits_of(kernel_.type).rhs;
      const Index offset = offsets_.b_stride + columns.first * p_.b.column_stride +
                           block.steps.first * run_of(element, kernel_.kr) * p_.b.row_stride;
      pack_rhs(kernel_,
               {p_.b.data, offset, p_.b.column_stride, p_.b.row_stride, columns.count, depth.count,
                element},
               rhs_, product_.cpu);
      use_packed_rhs(kernel_, rhs_, block.steps.count, job);
    }
    if (plan_.packs_on_use) job.pack_to = repacked_;
    finishing_.supply(block, columns, item_, offsets_.out_stride, block.tiles.first == first_tile_,
                      job);
  }

  // In elements, of `total`.
  static constexpr Range elements_of(Range tiles, int shift, Index total) {
    return {tiles.first << shift, least(tiles.count << shift, total - (tiles.first << shift))};
  }

  // The copy holds each block of K in turn.
  void supply_lhs(const Block& block, Range depth, Job& job) {
    const Range steps = block.steps;
    const bool all_of_k = plan_.lhs_steps > plan_.kc;
    Byte* const to = lhs_ + (all_of_k ? steps.first * plan_.mc * kernel_.lhs_row_bytes : 0);
    job.lhs = copied_lhs(kernel_, to, block.rows.count, depth.count,
                         kernel_.lanes == 0 && product_.patches == nullptr);
    const bool same_rows = held_offset_ == offsets_.a_stride &&
                           held_rows_.first == block.rows.first &&
                           held_rows_.count == block.rows.count;
    if (same_rows && steps.first >= held_steps_.first &&
        steps.first < held_steps_.first + held_steps_.count)
      return;
    held_offset_ = offsets_.a_stride;
    held_rows_ = block.rows;
    held_steps_ = all_of_k ? Range{0, steps.first + steps.count} : steps;
    const Index offset = offsets_.a_stride + block.rows.first * p_.a.row_stride;
    const Lines rows = {p_.a.data,        offset + depth.first * p_.a.column_stride,
                        p_.a.row_stride,  p_.a.column_stride,
                        block.rows.count, depth.count,
                        product_.a};
    if (product_.patches == nullptr) return copy_lhs(kernel_, rows, to, product_.cpu);
    if (kernel_.lanes == 0 && depth.count < steps.count << kernel_.kr_shift)
      __builtin_memset(to, 0, static_cast<size_t>(rows.count * job.lhs.row));
    copy_patches(*product_.patches, rows, block.rows, depth, kernel_.lhs, to, job.lhs.row,
                 product_.cpu);
  }

  // A few rows wait on their loads of b, which are slower if they straddle cache lines. This takes
  // off the columns before the first whole line. So low a strip sums every column alike.
  void align_columns(Job& job) const {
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
    const Index columns = (job.n << kernel_.nr_shift) + job.n_rest - lead.n_rest;
    job.n = columns >> kernel_.nr_shift;
    job.n_rest = columns & (kernel_.nr - 1);
    job.rhs.data += bytes;
    if (job.bias != nullptr) job.bias += 4 * lead.n_rest;
    job.last_rhs = job.rhs.data + job.n * job.rhs.tile;
    job.out.data += lead.n_rest * (job.narrow_out ? 2 : 4);
  }

  const Product& product_;
  const ukrt_matmul_params_t& p_ = product_.p;
  const Plan& plan_ = product_.plan;
  const Kernel& kernel_ = *plan_.kernel;
  Byte *lhs_, *rhs_, *repacked_;
  Finishing finishing_;
  // With nothing to copy or finish, shallow blocks should not pay for asking.
  const bool is_bare_ =
      workspace_of(plan_) == 0 && !product_.has_epilogue && product_.bias_in_kernel.data == nullptr;
  // Of the product in hand: its place in the batch, and in each matrix.
  Index item_ = 0, first_tile_ = 0;
  ukrt_batch_t offsets_ = {};
  // What the copy of the lhs holds.
  Index held_offset_ = 0;
  Range held_rows_ = {}, held_steps_ = {};
};

}  // namespace
}  // namespace ukrt
