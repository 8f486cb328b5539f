#include "runtime/host/weights.h"

#include <cstdlib>
#include <cstring>
#include <initializer_list>

#include "runtime/core/copy.h"
#include "runtime/core/ops.h"
#include "runtime/host/cpu.h"

namespace ukrt {
namespace {

// pack has no 4-bit type, so this serves where the nibbles of a column do not pair up into bytes.
void pack_nibbles(const iree_uk_pack_params_t& p) {
  const auto* const from = static_cast<const Byte*>(p.in_buffer);
  auto* const to = static_cast<Byte*>(p.out_buffer);
  std::memset(to, 0, static_cast<size_t>(p.out_size0 * p.out_stride0 / 2));
  for (Index j = 0; j < p.in_size0; ++j) {
    const Index column = j / p.out_size2 * p.out_stride0 + j % p.out_size2 * p.out_stride2;
    for (Index k = 0; k < p.in_size1; ++k) {
      const Index source = p.in_offset + j * p.in_stride0 + k * p.in_stride1;
      const Index target = column + k / p.out_size3 * p.out_stride1 + k % p.out_size3;
      to[target / 2] |=
          static_cast<Byte>((from[source >> 1] >> (source & 1) * 4 & 0xF) << target % 2 * 4);
    }
  }
}

}  // namespace

Status check_matrices(const ukrt_matrix_t& matrix, int bits, Index rows, Index columns, Index count,
                      Index stride, uint32_t flags, Footprint& bytes) {
  View<3> view = {
      matrix.data, 0, {count, rows, columns}, {stride, matrix.row_stride, matrix.column_stride}};
  if (const Status status = check_reach(view, bits, IREE_UK_FLAG_LITERAL_STRIDES)) return status;
  if (is_forgotten(matrix.row_stride, rows, flags) ||
      is_forgotten(matrix.column_stride, columns, flags)) {
    return IREE_UK_STATUS_ZERO_STRIDE;
  }
  bytes = footprint_of(view, bits);
  return kOk;
}

Status check_rhs(uint32_t flags, const ukrt_matrix_t& b, Index k, Index n, Index count,
                 Index stride, Footprint& bytes) {
  const Type type = type_of(flags);
  if (is_block_scaled(type)) {
    if (k % IREE_UK_BLOCK_DEPTH != 0) return IREE_UK_STATUS_BAD_BLOCK_LAYOUT;
    k = k / IREE_UK_BLOCK_DEPTH * rhs_run(type, 0);
  }
  if (const Status status =
          check_matrices(b, traits_of(type).rhs_bits, k, n, count, stride, flags, bytes))
    return status;
  const View<2> columns = {b.data, 0, {n, k}, {b.column_stride, b.row_stride}};
  return is_block_scaled(type) && !has_rows_of_blocks(columns, flags)
             ? IREE_UK_STATUS_BAD_BLOCK_LAYOUT
             : kOk;
}

void pack_rhs(Type type, const ukrt_matrix_t& b, Index offset, Range depth, Range columns, Index n0,
              Index k0, Byte* to, CpuBits cpu) {
  const int bits = traits_of(type).rhs_bits;
  const Index run = rhs_run(type, k0);
  const Index steps = ceil_div(depth.count, k0);
  uint32_t flags = move_flags(bits);
  if (is_block_scaled(type)) {
    depth = {depth.first / k0 * run, steps * run};
    flags =
        type == Type::kQ8Q4 ? IREE_UK_FLAG_PACK_TYPE_GGUF_Q4_0 : IREE_UK_FLAG_PACK_TYPE_GGUF_Q8_0;
  }
  iree_uk_pack_params_t p = {b.data,
                             offset + depth.first * b.row_stride + columns.first * b.column_stride,
                             b.column_stride,
                             b.row_stride,
                             to,
                             0,
                             steps * n0 * run,
                             n0 * run,
                             run,
                             1,
                             columns.count,
                             depth.count,
                             ceil_div(columns.count, n0),
                             steps,
                             n0,
                             run,
                             0,
                             flags | IREE_UK_FLAG_LITERAL_STRIDES,
                             nullptr};
  if (bits == 4) {
    if (p.in_stride1 != 1 || ((p.in_offset | p.in_stride0 | p.in_size1) & 1) != 0)
      return pack_nibbles(p);
    for (Index* nibbles : {&p.in_offset, &p.in_stride0, &p.in_size1, &p.out_stride0, &p.out_stride1,
                           &p.out_stride2, &p.out_size3}) {
      *nibbles /= 2;
    }
  }
  pack(p, cpu);
}

Panels pack_panels(const PanelKernel& kernel, Order order, const ukrt_matrix_t& b, Index offset,
                   Range depth, Range columns, Byte* to, CpuBits cpu) {
  const Kernel& sizes = kernel.sizes;
  if (order == Order::kColumns) {
    const Index bytes = sizes.rhs_nibbles / 2;
    const Index apart = round_up(depth.count * bytes, kCacheLine);
    const Loop down = {depth.count, depth.count > 1 ? b.row_stride * bytes : 0, bytes};
    const Loop across = {columns.count, columns.count > 1 ? b.column_stride * bytes : 0, apart};
    offset += depth.first * b.row_stride + columns.first * b.column_stride;
    copy_box(movers_for(cpu), {address_of(b.data, offset, 4 * sizes.rhs_nibbles),
                               to,
                               bytes,
                               {down, across, kOnce, kOnce}});
    return column_panels(to, apart);
  }
  const Panels panels = packed_panels(kernel, to, depth.count, columns.count);
  const Index rest = columns.count % sizes.n0;
  const Range whole = {columns.first, columns.count - rest};
  if (whole.count > 0) pack_rhs(sizes.type, b, offset, depth, whole, sizes.n0, sizes.k0, to, cpu);
  if (rest > 0) {
    pack_rhs(sizes.type, b, offset, depth, {whole.first + whole.count, rest},
             round_up(rest, kernel.lanes), sizes.k0, to + (panels.last - to), cpu);
  }
  return panels;
}

}  // namespace ukrt

using namespace ukrt;

int ukrt_weights_create(uint32_t flags, ukrt_matrix_t b, Index k, Index n, const uint64_t* cpu_data,
                        ukrt_weights_t** weights) {
  if (weights == nullptr) return IREE_UK_STATUS_NULL_POINTER;
  if (const Status status = check_mmt4d_flags(flags)) return status;
  if (const Status status = check_mmt4d_sizes(0, n, k)) return status;
  const Type type = type_of(flags);
  if (Footprint read; k > 0 && n > 0) {
    if (const Status status = check_rhs(flags, b, k, n, 1, 0, read)) return status;
  }

  const CpuBits cpu = cpu_or_this(cpu_data);
  const PanelKernel* const panels = find_panels(type, cpu);
  const Kernel& kernel = panels != nullptr ? panels->sizes : *find_best(type, 1, n, k, cpu).kernel;
  const bool dots = panels != nullptr && prefers_dots(*panels, 1, n, k, Order::kPacked);
  // The narrowest piece of the layout: a tile, a vector of a panel, or a column of whole lines.
  Index width = panels != nullptr ? panels->lanes : kernel.n0;
  Index depth = kernel.k0;
  Index step_bytes = kernel.rhs_tile_bytes * width / kernel.n0;
  if (dots) {
    width = 1;
    depth = 2 * kCacheLine / kernel.rhs_nibbles;
    step_bytes = kCacheLine;
  }
  const Index n0 = dots ? 1 : kernel.n0;
  Index panel_bytes = 0;
  Index tile_bytes = 0;
  if (__builtin_mul_overflow(ceil_div(k, depth), step_bytes * (n0 / width), &panel_bytes) ||
      __builtin_mul_overflow(ceil_div(n, width), panel_bytes / (n0 / width), &tile_bytes)) {
    return IREE_UK_STATUS_OUT_OF_MEMORY;
  }
  const size_t bytes = sizeof(ukrt_weights_t) + static_cast<size_t>(tile_bytes);
  void* const memory = allocate_long_lived(bytes);
  if (memory == nullptr) return IREE_UK_STATUS_OUT_OF_MEMORY;
  *weights = static_cast<ukrt_weights_t*>(memory);
  const Order order = dots ? Order::kColumns : Order::kPacked;
  **weights = {k,
               n,
               n0,
               dots ? depth : kernel.k0,
               panel_bytes,
               bytes,
               round_up(n % n0, width),
               type,
               traits_of(type).rhs,
               panels != nullptr,
               order};
  Byte* const to = reinterpret_cast<Byte*>(*weights + 1);
  if (tile_bytes == 0) return kOk;
  if (panels != nullptr)
    pack_panels(*panels, order, b, 0, {0, k}, {0, n}, to, cpu);
  else
    pack_rhs(type, b, 0, {0, k}, {0, n}, kernel.n0, kernel.k0, to, cpu);
  return kOk;
}

int ukrt_weights_unpack(const ukrt_weights_t* weights, ukrt_output_t b) {
  if (weights == nullptr) return IREE_UK_STATUS_NULL_POINTER;
  const ukrt_weights_t& w = *weights;
  const int bits = bits_of(w.element);
  const bool blocks = is_block_scaled(w.type);
  const Index run = rhs_run(w.type, w.k0);
  View<2> to = {b.data, 0, {w.n, blocks ? w.k / w.k0 * run : w.k}, {b.column_stride, b.row_stride}};
  if (is_empty(to)) return kOk;
  if (const Status status = check_output(to, bits, IREE_UK_FLAG_LITERAL_STRIDES)) return status;
  for (Index j = 0; j < w.n; ++j) {
    const Index n0 = j / w.n0 < w.n / w.n0 ? w.n0 : w.last_n0;
    const Index lane = j % w.n0;
    for (Index k = 0; k < to.size[1]; ++k) {
      const Index l = k % run;
      Index from = lane * run + l;
      if (blocks)
        from = l < 2 ? (run - 2) * n0 + 2 * lane + l : ((l - 2) / 4 * n0 + lane) * 4 + (l - 2) % 4;
      from += k / run * n0 * run;
      const Index at = j * b.column_stride + k * b.row_stride;
      Byte* const target = address_of(b.data, at, bits);
      const Byte* const source = address_of(panel_at(w, j), from, bits);
      if (bits > 4) {
        std::memcpy(target, source, static_cast<size_t>(bits / 8));
      } else {
        const Index shift = (at & 1) * 4;
        *target = static_cast<Byte>((*target & 0xF0 >> shift) | (*source >> (from & 1) * 4 & 0xF)
                                                                    << shift);
      }
    }
  }
  return kOk;
}

size_t ukrt_weights_size(const ukrt_weights_t* weights) {
  return weights != nullptr ? weights->bytes : 0;
}

void ukrt_weights_destroy(ukrt_weights_t* weights) { std::free(weights); }
