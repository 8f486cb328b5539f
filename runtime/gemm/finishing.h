// Where one thread of a whole matmul keeps its sums, and what it does with each strip of them.
#pragma once

#include "runtime/gemm/product.h"
#include "runtime/gemm/source.h"
#include "runtime/move/copy.h"

namespace ukrt {
namespace {

class Finishing {
 public:
  Finishing(const Product& product, Byte* workspace)
      : product_(product),
        sums_(workspace),
        spare_(sums_ + plan_.sums_bytes),
        ones_(spare_ + plan_.spare_bytes) {
    if (plan_.line_sums_bytes == 0) return;
    const auto fill_ones = [](Byte* to, Index bytes, Element element) {
      const uint16_t ones = bits_of(element) == 16 ? 1 : bits_of(element) == 8 ? 0x0101 : 0x1111;
      for (Index at = 0; at < bytes; at += 2) store(to + at, ones);
    };
    fill_ones(ones_, plan_.kc * kernel_.lhs_row_bytes, kernel_.lhs);
    fill_ones(ones_ + kOnesBytes, kernel_.rhs_tile_bytes,
              kernel_.layout == Layout::kRepacked ? kernel_.lhs : traits_of(kernel_.type).rhs);
  }

  // Points a job, whose inputs are ready, at the place for its sums. `out_offset` is its item's.
  void supply(const Block& block, Range columns, Index item, Index out_offset, bool first_columns,
              Job& job) {
    const bool is_last = (block.steps.first + block.steps.count) << kernel_.kr_shift >= p_.k;
    buffered_ = plan_.buffers_sums || block.tiles.first >= plan_.ragged_from;
    finishes_ = is_last && (buffered_ || product_.has_epilogue);
    columns_ = columns.count;
    out_ = address_of(
        p_.out.data,
        out_offset + block.rows.first * p_.out.row_stride + columns.first * p_.out.column_stride,
        out_bits_);
    if (plan_.line_sums_bytes != 0) sum_lines(block, first_columns, job);
    if (finishes_) aim_epilogue(block, columns, item);
    if (is_last && !finishes_ && product_.bias_in_kernel.data != nullptr)
      job.bias = at(product_.bias_in_kernel, item, columns.first).data;
    if (buffered_) {
      use_buffer(sums_, block, job);
      if (job.accumulate && block.steps.first == 0) load_old(block.rows.count, sums_, job.out.row);
    }
    totals_ = plan_.sums_apart && block.steps.first > 0 ? job.out.data : nullptr;
    if (totals_ == nullptr) return;
    totals_pitch_ = job.out.row;
    use_buffer(spare_, block, job);
    job.accumulate = false;
  }

  [[nodiscard]] bool finishes() const { return finishes_; }

  [[nodiscard]] bool watches_strips() const { return finishes_ || buffered_ || totals_ != nullptr; }

  // As InPlace describes it. The strip's sums are still in L1.
  Byte* finish(const Job& strip) {
    if (totals_ == nullptr) {
      if (finishes_) run_epilogue(strip.out.data, strip.out.row, strip.m0);
      return buffered_ && !plan_.keeps_sums ? sums_ : InPlace::finish(strip);
    }
    Epilogue adding;
    make_plain(adding, kF32, kF32);
    finisher_.run(adding, {spare_, totals_, totals_, strip.out.row, totals_pitch_, totals_pitch_, 0,
                           strip.m0, columns_});
    if (finishes_) run_epilogue(totals_, totals_pitch_, strip.m0);
    totals_ += strip.m0 * totals_pitch_;
    return spare_;
  }

 private:
  static Values at(Values values, Index item, Index first) {
    return {values.data + item * values.per_item + first * values.step, values.step, 0};
  }

  void use_buffer(Byte* buffer, const Block& block, Job& job) const {
    const Index pitch = block.tiles.count * 4 * kernel_.nr;
    job.out = {buffer, kernel_.lanes == 0 ? job.m0 * pitch : 0, Index{4} * kernel_.nr, pitch};
    job.narrow_out = false;
  }

  void load_old(Index rows, Byte* to, Index pitch) const {
    const Element out = product_.epilogue.out;
    copy_lines({out_, 0, p_.out.row_stride, p_.out.column_stride, rows, columns_, out},
               out == kS32 ? kS32 : kF32, to, pitch, product_.cpu);
  }

  // A zero point on one side needs the sum of each line on the other. The kernel itself finds
  // those, as a product with ones, just before it reads the same operands again.
  void sum_lines(const Block& block, bool first_columns, const Job& job) const {
    Job sums = job;
    sums.pack_to = nullptr;
    sums.accumulate = block.steps.first > 0;
    if (product_.sums_columns && p_.weights == nullptr) {
      Job ones_by_rhs = sums;
      ones_by_rhs.lhs = {ones_, 0, kernel_.lhs_row_bytes, 0};
      ones_by_rhs.out = {column_sums(), 0, Index{4} * kernel_.nr, 0};
      run_strips(&kernel_, ones_by_rhs, 1, InPlace{});
    }
    if (!product_.sums_rows || !first_columns) return;
    const Index pitch = row_sum_bytes(kernel_);
    sums.rhs = {sums.last_rhs = ones_ + kOnesBytes, 0, sums.last_step = 0};
    sums.n_rest = kernel_.lanes > 1 ? 1 : 0;
    sums.n = 1 - sums.n_rest;
    sums.out = {row_sums(), job.m0 * pitch, pitch, pitch};
    run_tiles(kernel_, sums, nullptr, InPlace{});
  }

  [[nodiscard]] Byte* column_sums() const { return ones_ + 2 * kOnesBytes; }
  [[nodiscard]] Byte* row_sums() const { return column_sums() + plan_.nc * 4 * kernel_.nr; }

  void aim_epilogue(const Block& block, Range columns, Index item) {
    epilogue_ = product_.epilogue;
    for (Values& values : epilogue_.rows) values = at(values, item, block.rows.first);
    for (Values& values : epilogue_.columns) values = at(values, item, columns.first);
    if (product_.sums_rows) epilogue_.row_sums = {row_sums(), row_sum_bytes(kernel_), 0};
    if (product_.sums_columns)
      epilogue_.column_sums =
          p_.weights != nullptr ? p_.weights->column_sums + 4 * columns.first : column_sums();
    row_ = 0;
  }

  // An output whose rows are not contiguous is finished where the sums are, and then scattered.
  void run_epilogue(Byte* sums, Index pitch, Index rows) {
    const Index bytes = out_bits_ / 8;
    const Index out_pitch = p_.out.row_stride * bytes;
    const bool scatters = p_.out.column_stride != 1;
    SumRows strip = {sums,  nullptr, scatters ? sums : out_,
                     pitch, 0,       scatters ? pitch : out_pitch,
                     row_,  rows,    columns_};
    if (product_.adds_old_last) {
      const bool in_place = !scatters && bytes == 4;
      strip.old = in_place ? out_ : spare_;
      strip.old_pitch = in_place ? out_pitch : 4 * columns_;
      if (!in_place) load_old(rows, spare_, strip.old_pitch);
    }
    if (!scatters || bytes != 4 || product_.has_epilogue || product_.bias_in_kernel.data != nullptr)
      finisher_.run(epilogue_, strip);
    if (scatters) {
      const Loop along = {columns_, bytes, p_.out.column_stride * bytes};
      copy_box(movers_for(product_.cpu),
               {sums, out_, bytes, {{rows, pitch, out_pitch}, along, kOnce, kOnce}});
    }
    row_ += rows;
    out_ += rows * out_pitch;
  }

  const Product& product_;
  const ukrt_matmul_params_t& p_ = product_.p;
  const Plan& plan_ = product_.plan;
  const Kernel& kernel_ = *plan_.kernel;
  const Finisher& finisher_ = find_helpers(kMatmulTiers, &Tier::finisher, product_.cpu);
  const int out_bits_ = bits_of(product_.epilogue.out);
  Byte *sums_, *spare_, *ones_;
  // Of the block in hand. `row_`, `out_` and `totals_` are those of its next strip.
  Epilogue epilogue_;
  Index columns_ = 0, row_ = 0, totals_pitch_ = 0;
  Byte* out_ = nullptr;
  Byte* totals_ = nullptr;  // what the sums of this block of K are added to, if the kernel does not
  bool buffered_ = false, finishes_ = false;
};

}  // namespace
}  // namespace ukrt
