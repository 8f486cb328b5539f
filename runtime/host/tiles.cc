// Multiplies a block with a kernel of mmt4d, and packs what that needs packed.
#include "runtime/core/ops.h"
#include "runtime/host/block.h"
#include "runtime/host/weights.h"

namespace ukrt {
namespace {

class Tiles {
 public:
  explicit Tiles(Block& block)
      : block_(block), p_(block.p), plan_(block.plan), kernel_(*plan_.choice.kernel) {}

  void multiply(bool ragged) {
    Region region;
    region.out = block_.out;
    region.out_row = block_.out_row;
    region.out_down = kernel_.m0 * region.out_row;
    region.out_across = Index{kernel_.n0} * (block_.narrow_out ? 2 : 4);
    region.n = (block_.columns.count + kernel_.n0 - 1) >> floor_log2(kernel_.n0);
    region.fetch = nullptr;
    region.narrow_out = block_.narrow_out;
    region.accumulate = block_.accumulate;
    // An lhs that is used in place has its last, partial step packed.
    const Index whole_depth = plan_.lhs_in_place ? p_.k & -Index{kernel_.k0} : p_.k;
    for (Index first = 0; first < p_.k;) {
      const Range depth = {
          first, first < whole_depth ? least(plan_.depth, whole_depth - first) : p_.k - first};
      region.k = (depth.count + kernel_.k0 - 1) >> floor_log2(kernel_.k0);
      supply_lhs(depth, plan_.lhs_in_place && first < whole_depth, region);
      supply_rhs(depth, plan_.rhs_in_place && !ragged, region);
      const Runs next = plan_.prefetches ? next_rhs(depth) : Runs{};
      multiply_rows(plan_.choice, plan_.cpu, region,
                    plan_.pads_rows ? kernel_.m0 : block_.rows.count,
                    plan_.prefetches ? &next : nullptr);
      region.accumulate = true;
      first += depth.count;
    }
  }

 private:
  void supply_lhs(Range depth, bool in_place, Region& region) {
    const Index offset =
        block_.a_offset + block_.rows.first * p_.a.row_stride + depth.first * p_.a.column_stride;
    const Index row_bytes = kernel_.lhs_row_bytes;
    if (in_place) {
      region.lhs = address_of(p_.a.data, offset, plan_.a_bits);
      region.lhs_step = row_bytes;
      region.lhs_row = bytes_of(p_.a.row_stride, plan_.a_bits);
      region.lhs_tile = kernel_.m0 * region.lhs_row;
      return;
    }
    region.lhs = block_.lhs;
    region.lhs_row = row_bytes;
    region.lhs_step = kernel_.m0 * row_bytes;
    region.lhs_tile = region.k * region.lhs_step;
    if (block_.packed_depth == depth.first) return;
    block_.packed_depth = depth.first;
    const Index run = lhs_run(kernel_.type, kernel_.k0);
    const uint32_t quantise =
        plan_.a_bits == 16 ? IREE_UK_FLAG_PACK_TYPE_BF16Q8 : IREE_UK_FLAG_PACK_TYPE_F32Q8;
    pack({p_.a.data, offset, p_.a.row_stride, p_.a.column_stride, block_.lhs, 0,
          region.k * kernel_.m0 * run, kernel_.m0 * run, run, 1, block_.rows.count, depth.count,
          ceil_div(block_.rows.count, kernel_.m0), region.k, kernel_.m0, run, 0,
          is_block_scaled(kernel_.type) ? quantise | IREE_UK_FLAG_LITERAL_STRIDES
                                        : move_flags(plan_.a_bits),
          nullptr},
         plan_.cpu);
  }

  void supply_rhs(Range depth, bool in_place, Region& region) const {
    region.rhs_step = kernel_.rhs_tile_bytes;
    if (p_.weights != nullptr) {
      region.rhs_tile = p_.weights->panel_bytes;
      region.rhs = tiles_at(depth.first, block_.columns.first);
    } else if (in_place) {
      const int bits = 4 * kernel_.rhs_nibbles;
      region.rhs = address_of(
          p_.b.data, block_.b_offset + depth.first * p_.b.row_stride + block_.columns.first, bits);
      region.rhs_tile = bytes_of(kernel_.n0, bits);
      region.rhs_step = bytes_of(p_.b.row_stride, bits);
    } else {
      pack_rhs(kernel_.type, p_.b, block_.b_offset, depth, block_.columns, kernel_.n0, kernel_.k0,
               block_.rhs, plan_.cpu);
      region.rhs = block_.rhs;
      region.rhs_tile = region.k * region.rhs_step;
    }
  }

  // The part of b that the block after this one will read.
  [[nodiscard]] Runs next_rhs(Range depth) const {
    Index first_k = depth.first + depth.count;
    Index column = block_.columns.first;
    if (first_k == p_.k) {
      first_k = 0;
      column += block_.columns.count;
    }
    const Index count =
        first_k > 0 ? block_.columns.count : least(plan_.columns, block_.column_end - column);
    const Index rows = least(plan_.depth, p_.k - first_k);
    if (count <= 0) return {};
    if (p_.weights != nullptr) {
      return {tiles_at(first_k, column), ceil_div(count, kernel_.n0), p_.weights->panel_bytes,
              ceil_div(rows, kernel_.k0) * kernel_.rhs_tile_bytes};
    }
    const int bits = 4 * kernel_.rhs_nibbles;
    const bool by_rows = p_.b.column_stride == 1;
    if (is_block_scaled(kernel_.type) || !(by_rows || p_.b.row_stride == 1) || rows == 1 ||
        count == 1)
      return {};
    return {
        address_of(p_.b.data,
                   block_.b_offset + first_k * p_.b.row_stride + column * p_.b.column_stride, bits),
        by_rows ? rows : count, bytes_of(by_rows ? p_.b.row_stride : p_.b.column_stride, bits),
        bytes_of(by_rows ? count : rows, bits)};
  }

  [[nodiscard]] const Byte* tiles_at(Index k, Index column) const {
    return panel_at(*p_.weights, column) + (k >> floor_log2(kernel_.k0)) * kernel_.rhs_tile_bytes;
  }

  Block& block_;
  const ukrt_matmul_params_t& p_;
  const Plan& plan_;
  const Kernel& kernel_;
};

}  // namespace

void multiply_tiles(Block& block, bool ragged) { Tiles(block).multiply(ragged); }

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

}  // namespace ukrt
