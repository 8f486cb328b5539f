// One thread's share of a whole matmul: pack what must be packed, multiply, finish, unpack.
#include "runtime/core/copy.h"
#include "runtime/core/ops.h"
#include "runtime/host/plan.h"
#include "runtime/host/weights.h"

namespace ukrt {
namespace {

class Rectangle {
 public:
  Rectangle(const ukrt_matmul_params_t& params, const Plan& plan, const ukrt_batch_t& batch,
            Index item, Byte* workspace)
      : p_(params),
        plan_(plan),
        kernel_(*plan.choice.kernel),
        traits_(traits_of(kernel_.type)),
        a_offset_(item * batch.a_stride),
        b_offset_(item * batch.b_stride),
        out_offset_(item * batch.out_stride),
        lhs_(workspace),
        rhs_(lhs_ + plan.lhs_bytes),
        sums_(rhs_ + plan.rhs_bytes) {}

  void run(Range rows, Range columns) {
    const Index row_end = rows.first + rows.count;
    const Index end = column_end_ = columns.first + columns.count;
    // A partial last tile needs the workspace. Others join it there, since a block of one is slow.
    // Which ones must not depend on the rectangle: the two ways may round subnormals differently.
    const Index last_block = least(plan_.columns, Index{kernel_.block_tiles} * kernel_.n0);
    const Index ragged_from =
        (p_.n & (kernel_.n0 - 1)) != 0 ? (p_.n | (kernel_.n0 - 1)) + 1 - last_block : p_.n;
    const Index whole_end = most(columns.first, least(end, ragged_from));
    for (Index row = rows.first; row < row_end; row += plan_.rows) {
      rows_ = {row, least(plan_.rows, row_end - row)};
      packed_depth_ = -1;
      for (Index column = columns.first; column < whole_end; column += plan_.columns) {
        run_block({column, least(plan_.columns, whole_end - column)}, false);
      }
      if (whole_end < end) run_block({whole_end, end - whole_end}, true);
    }
  }

 private:
  void run_block(Range columns, bool ragged) {
    const bool in_place = plan_.out_in_place && !ragged;
    const Index tiles = (columns.count + kernel_.n0 - 1) >> floor_log2(kernel_.n0);
    Byte* const out = address_of(
        p_.out.data,
        out_offset_ + rows_.first * p_.out.row_stride + columns.first * p_.out.column_stride,
        traits_.out_bits);
    Region region;
    region.out = in_place ? out : sums_;
    region.out_row = in_place ? bytes_of(p_.m > 1 ? p_.out.row_stride : 0, traits_.out_bits)
                              : tiles * kernel_.n0 * 4;
    region.out_down = kernel_.m0 * region.out_row;
    region.out_across = bytes_of(kernel_.n0, in_place ? traits_.out_bits : 32);
    region.n = tiles;
    region.fetch = nullptr;
    region.narrow_out = in_place && traits_.out_bits == 16;
    region.accumulate = (p_.flags & IREE_UK_FLAG_MMT4D_ACCUMULATE) != 0;
    if (region.accumulate && !in_place) load_sums(out, columns.count, region.out_row);
    if (!region.accumulate && p_.k == 0) {
      const Loop each_row = {rows_.count, 0, region.out_row};
      fill_box(movers_for(plan_.cpu), {nullptr, region.out, 1, {each_row, kOnce, kOnce, kOnce}},
               tiles * region.out_across, 0);
    }

    // An operand that is used in place has its last, partial step packed.
    const Index whole_depth =
        plan_.lhs_in_place || plan_.rhs_in_place ? p_.k & -Index{kernel_.k0} : p_.k;
    for (Index first = 0; first < p_.k;) {
      const Range depth = {
          first, first < whole_depth ? least(plan_.depth, whole_depth - first) : p_.k - first};
      region.k = (depth.count + kernel_.k0 - 1) >> floor_log2(kernel_.k0);
      supply_lhs(depth, plan_.lhs_in_place && first < whole_depth, region);
      supply_rhs(depth, columns, plan_.rhs_in_place && !ragged && first < whole_depth, region);
      const Runs next = plan_.prefetches ? next_rhs(depth, columns) : Runs{};
      multiply_rows(plan_.choice, plan_.cpu, region, plan_.pads_rows ? kernel_.m0 : rows_.count,
                    plan_.prefetches ? &next : nullptr);
      region.accumulate = true;
      first += depth.count;
    }

    if (plan_.has_epilogue) apply_epilogue(region, columns);
    if (!in_place) store_sums(out, columns.count, region.out_row);
  }

  void supply_lhs(Range depth, bool in_place, Region& region) {
    const Index offset =
        a_offset_ + rows_.first * p_.a.row_stride + depth.first * p_.a.column_stride;
    const Index row_bytes = kernel_.lhs_row_bytes;
    if (in_place) {
      region.lhs = address_of(p_.a.data, offset, plan_.a_bits);
      region.lhs_step = row_bytes;
      region.lhs_row = bytes_of(p_.m > 1 ? p_.a.row_stride : 0, plan_.a_bits);
      region.lhs_tile = kernel_.m0 * region.lhs_row;
      return;
    }
    region.lhs = lhs_;
    region.lhs_row = row_bytes;
    region.lhs_step = kernel_.m0 * row_bytes;
    region.lhs_tile = region.k * region.lhs_step;
    if (packed_depth_ == depth.first) return;
    packed_depth_ = depth.first;
    const Index run = lhs_run(kernel_.type, kernel_.k0);
    const uint32_t quantise =
        plan_.a_bits == 16 ? IREE_UK_FLAG_PACK_TYPE_BF16Q8 : IREE_UK_FLAG_PACK_TYPE_F32Q8;
    pack({p_.a.data, offset, p_.a.row_stride, p_.a.column_stride, lhs_, 0,
          region.k * kernel_.m0 * run, kernel_.m0 * run, run, 1, rows_.count, depth.count,
          ceil_div(rows_.count, kernel_.m0), region.k, kernel_.m0, run, 0,
          is_block_scaled(kernel_.type) ? quantise | IREE_UK_FLAG_LITERAL_STRIDES
                                        : move_flags(plan_.a_bits),
          nullptr},
         plan_.cpu);
  }

  void supply_rhs(Range depth, Range columns, bool in_place, Region& region) const {
    region.rhs_step = kernel_.rhs_tile_bytes;
    if (p_.weights != nullptr) {
      region.rhs_tile = p_.weights->panel_bytes;
      region.rhs = tiles_at(depth.first, columns.first);
    } else if (in_place) {
      const int bits = traits_.rhs_bits;
      region.rhs = address_of(
          p_.b.data, b_offset_ + depth.first * p_.b.row_stride + columns.first * p_.b.column_stride,
          bits);
      region.rhs_tile = bytes_of(p_.n > 1 ? kernel_.n0 * p_.b.column_stride : 0, bits);
      region.rhs_step = bytes_of(p_.k > 1 ? kernel_.k0 * p_.b.row_stride : 0, bits);
    } else {
      pack_rhs(kernel_.type, p_.b, b_offset_, depth, columns, kernel_.n0, kernel_.k0, rhs_,
               plan_.cpu);
      region.rhs = rhs_;
      region.rhs_tile = region.k * region.rhs_step;
    }
  }

  // The part of b that the block after this one will read.
  [[nodiscard]] Runs next_rhs(Range depth, Range columns) const {
    Index first_k = depth.first + depth.count;
    Index column = columns.first;
    if (first_k == p_.k) {
      first_k = 0;
      column += columns.count;
    }
    const Index count = first_k > 0 ? columns.count : least(plan_.columns, column_end_ - column);
    const Index rows = least(plan_.depth, p_.k - first_k);
    if (count <= 0) return {};
    if (p_.weights != nullptr) {
      return {tiles_at(first_k, column), ceil_div(count, kernel_.n0), p_.weights->panel_bytes,
              ceil_div(rows, kernel_.k0) * kernel_.rhs_tile_bytes};
    }
    const int bits = traits_.rhs_bits;
    const bool by_rows = p_.b.column_stride == 1;
    if (is_block_scaled(kernel_.type) || !(by_rows || p_.b.row_stride == 1) || rows == 1 ||
        count == 1)
      return {};
    return {address_of(p_.b.data,
                       b_offset_ + first_k * p_.b.row_stride + column * p_.b.column_stride, bits),
            by_rows ? rows : count, bytes_of(by_rows ? p_.b.row_stride : p_.b.column_stride, bits),
            bytes_of(by_rows ? count : rows, bits)};
  }

  [[nodiscard]] const Byte* tiles_at(Index k, Index column) const {
    return tiles_of(*p_.weights) + (column >> floor_log2(kernel_.n0)) * p_.weights->panel_bytes +
           (k >> floor_log2(kernel_.k0)) * kernel_.rhs_tile_bytes;
  }

  void apply_epilogue(const Region& region, Range columns) const {
    const Element sum = traits_.out == Element::kS32 ? Element::kS32 : Element::kF32;
    const Byte* const bias = p_.bias != nullptr ? address_of(p_.bias, columns.first, 32) : nullptr;
    const Rowwise& rowwise = rowwise_for(plan_.cpu);
    for (Index row = 0; row < rows_.count; ++row) {
      rowwise.add_and_clamp(sum, region.out + row * region.out_row, bias, plan_.bounds,
                            columns.count);
    }
  }

  // 16-bit values sit in the second half of their row of sums on the way in, and in the first half
  // on the way out, so that converting in place never overtakes its input.
  void load_sums(const Byte* out, Index columns, Index row_bytes) const {
    const Index skip = traits_.out_bits == 16 ? 2 * columns : 0;
    Box box = box_to_output(sums_ + skip, nullptr, columns, row_bytes);
    for (Loop& dim : box.dims) exchange(dim.from, dim.to);
    box.from = out;
    box.to = sums_ + skip;
    copy_box(movers_for(plan_.cpu), box);
    for (Index row = 0; skip > 0 && row < rows_.count; ++row) {
      rowwise_for(plan_.cpu).widen(traits_.out, sums_ + row * row_bytes + skip,
                                   sums_ + row * row_bytes, columns);
    }
  }

  void store_sums(Byte* out, Index columns, Index row_bytes) const {
    const Box box = box_to_output(sums_, out, columns, row_bytes);
    const bool straight_out = traits_.out_bits == 16 && p_.out.column_stride == 1;
    for (Index row = 0; traits_.out_bits == 16 && row < rows_.count; ++row) {
      Byte* const sums = sums_ + row * row_bytes;
      rowwise_for(plan_.cpu).narrow(traits_.out, sums,
                                    straight_out ? out + row * box.dims[0].to : sums, columns);
    }
    if (!straight_out) copy_box(movers_for(plan_.cpu), box);
  }

  [[nodiscard]] Box box_to_output(const Byte* sums, Byte* out, Index columns,
                                  Index row_bytes) const {
    const Index bytes = traits_.out_bits / 8;
    return {sums,
            out,
            bytes,
            {{rows_.count, row_bytes, p_.m > 1 ? p_.out.row_stride * bytes : 0},
             {columns, bytes, p_.n > 1 ? p_.out.column_stride * bytes : 0},
             kOnce,
             kOnce}};
  }

  const ukrt_matmul_params_t& p_;
  const Plan& plan_;
  const Kernel& kernel_;
  const TypeTraits& traits_;
  Index a_offset_, b_offset_, out_offset_;
  Byte *lhs_, *rhs_, *sums_;
  Range rows_ = {};
  Index column_end_ = 0;
  Index packed_depth_ = -1;  // where along k the stretch of rows_ in lhs_ begins
};

}  // namespace

void multiply_rows(Choice choice, CpuBits cpu, Region& region, Index rows, const Runs* next_rhs) {
  const Kernel& kernel = *choice.kernel;
  region.m0 = kernel.m0;
  region.m = rows >> floor_log2(kernel.m0);
  if (region.m > 0) next_rhs != nullptr ? run_slab(kernel, region, *next_rhs) : kernel.run(region);
  Index left = rows - region.m * kernel.m0;
  if (left == 0) return;
  Region rest = region;
  rest.lhs += region.m * region.lhs_tile;
  rest.out += region.m * region.out_down;
  rest.m = 1;
  for (; left > 0; left -= rest.m0) {
    const Kernel& shorter = *tallest_like(choice, left, cpu).kernel;
    rest.m0 = shorter.m0;
    shorter.run(rest);
    rest.lhs += rest.m0 * rest.lhs_row;
    rest.out += rest.m0 * rest.out_row;
  }
}

void run_rectangle(const ukrt_matmul_params_t& params, const Plan& plan, const ukrt_batch_t& batch,
                   Index item, Range rows, Range columns, Byte* workspace) {
  Rectangle(params, plan, batch, item, workspace).run(rows, columns);
}

}  // namespace ukrt
