#include "runtime/host/weights.h"

#include <sys/mman.h>

#include <cstdlib>
#include <cstring>
#include <initializer_list>

#include "runtime/bindings/default_cpu.h"
#include "runtime/core/ops.h"

namespace ukrt {
namespace {

constexpr size_t kHugePage = 2 << 20;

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

Status check_rhs(Type type, const ukrt_matrix_t& b, Index k, Index n, Index count, Index stride) {
  if (is_block_scaled(type)) {
    if (k % IREE_UK_BLOCK_DEPTH != 0) return IREE_UK_STATUS_BAD_BLOCK_LAYOUT;
    k = k / IREE_UK_BLOCK_DEPTH * rhs_run(type, 0);
  }
  View<3> view = {b.data, 0, {count, k, n}, {stride, b.row_stride, b.column_stride}};
  return is_empty(view) ? kOk
                        : check_input(view, traits_of(type).rhs_bits, IREE_UK_FLAG_LITERAL_STRIDES);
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

}  // namespace ukrt

using namespace ukrt;

int ukrt_weights_create(uint32_t flags, ukrt_matrix_t b, Index k, Index n, const uint64_t* cpu_data,
                        ukrt_weights_t** weights) {
  if (weights == nullptr) return IREE_UK_STATUS_NULL_POINTER;
  if (const Status status = check_mmt4d_flags(flags)) return status;
  if (const Status status = check_mmt4d_sizes(0, n, k)) return status;
  const Type type = type_of(flags);
  if (const Status status = check_rhs(type, b, k, n, 1, 0)) return status;

  const CpuBits cpu = cpu_of(cpu_data);
  const Kernel& kernel = *find_best(type, 1, n, k, cpu).kernel;
  Index panel_bytes = 0;
  Index tile_bytes = 0;
  if (__builtin_mul_overflow(ceil_div(k, kernel.k0), kernel.rhs_tile_bytes, &panel_bytes) ||
      __builtin_mul_overflow(ceil_div(n, kernel.n0), panel_bytes, &tile_bytes)) {
    return IREE_UK_STATUS_OUT_OF_MEMORY;
  }
  const size_t bytes = sizeof(ukrt_weights_t) + static_cast<size_t>(tile_bytes);
  // Huge pages spare a walk over the weights its TLB misses.
  const size_t alignment = bytes >= kHugePage ? kHugePage : alignof(ukrt_weights_t);
  void* memory = nullptr;
  if (posix_memalign(&memory, alignment, bytes) != 0) return IREE_UK_STATUS_OUT_OF_MEMORY;
#ifdef MADV_HUGEPAGE
  if (alignment == kHugePage) madvise(memory, bytes, MADV_HUGEPAGE);
#endif
  *weights = static_cast<ukrt_weights_t*>(memory);
  **weights = {traits_of(type).rhs, k, n, kernel.n0, kernel.k0, panel_bytes, bytes};
  if (tile_bytes > 0)
    pack_rhs(type, b, 0, {0, k}, {0, n}, kernel.n0, kernel.k0,
             reinterpret_cast<Byte*>(*weights + 1), cpu);
  return kOk;
}

size_t ukrt_weights_size(const ukrt_weights_t* weights) {
  return weights != nullptr ? weights->bytes : 0;
}

void ukrt_weights_destroy(ukrt_weights_t* weights) { std::free(weights); }
