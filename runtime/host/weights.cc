// Makes and unmakes packed weights.
#include <cstring>

#include "runtime/check/matmul_call.h"
#include "runtime/check/mmt4d_call.h"
#include "runtime/gemm/gguf.h"
#include "runtime/gemm/plan.h"
#include "runtime/host/cpu.h"

using namespace ukrt;

int ukrt_weights_create(uint32_t flags, ukrt_matrix_t b, Index k, Index n, const uint64_t* cpu_data,
                        ukrt_weights_t** weights) {
  if (weights == nullptr) return IREE_UK_STATUS_NULL_POINTER;
  const Type type = matmul_type_of(flags);
  if (const Status status = check_flags(flags, type)) return status;
  if (const Status status = check_mmt4d_sizes(0, n, k)) return status;
  const bool has_values = k > 0 && n > 0;
  if (Footprint read; has_values) {
    if (const Status status = check_rhs(flags, b, k, n, kSingle, kSingle, read)) return status;
  }

  // As for one strip of rows, and a b that no kernel could read in place.
  ukrt_matmul_params_t p = {};
  p.a.column_stride = 1;
  p.m = kOneBlockRows;
  p.n = n;
  p.k = k;
  const CpuBits cpu = cpu_or_this(cpu_data);
  const Kernel& kernel = *select_kernel(p, *find_first(kMatmulTiers, type, cpu).kernel, cpu);
  const Index steps = ceil_div(k, kernel.kr);
  Index nibbles = 0;
  if (__builtin_mul_overflow(steps, align_up(n, lanes_of(kernel)), &nibbles) ||
      __builtin_mul_overflow(nibbles, 2 * kernel.rhs_tile_bytes / kernel.nr, &nibbles))
    return IREE_UK_STATUS_OUT_OF_MEMORY;
  const auto tile_bytes = static_cast<size_t>(align_up(nibbles / 2, 4));
  const bool has_sums = traits_of(type).out == kS32;
  const size_t bytes =
      sizeof(ukrt_weights_t) + tile_bytes + (has_sums ? 4 * static_cast<size_t>(n) : 0);
  auto* const made = static_cast<ukrt_weights_t*>(allocate_long_lived(bytes));
  if (made == nullptr) return IREE_UK_STATUS_OUT_OF_MEMORY;
  auto* const tiles = reinterpret_cast<Byte*>(made + 1);
  *made = {&kernel, k, n, steps, tiles, tiles + tile_bytes, bytes};
  if (has_values)
    pack_rhs(kernel, {b.data, 0, b.column_stride, b.row_stride, n, k, traits_of(type).rhs}, tiles,
             cpu);
  if (has_sums) {  // a row of ones times the weights
    const uint16_t one = 1;
    p.a = {&one, 0, 0};
    p.m = 1;
    p.out = {tiles + tile_bytes, 0, 1};
    p.flags = traits_of(type).flags | IREE_UK_FLAG_LITERAL_STRIDES;
    p.threads = 1;
    p.weights = made;
    p.cpu_data = cpu_data;
    if (const Status status = ukrt_matmul(&p)) return release_long_lived(made), status;
  }
  *weights = made;
  return kOk;
}

int ukrt_weights_unpack(const ukrt_weights_t* weights, ukrt_output_t b) {
  if (weights == nullptr) return IREE_UK_STATUS_NULL_POINTER;
  const ukrt_weights_t& w = *weights;
  const Kernel& kernel = *w.kernel;
  const int bits = bits_of(element_of(w));
  const bool blocks = is_block(element_of(w));
  const Index run = run_of(element_of(w), kernel.kr);
  View<2> to = {b.data, 0, {w.n, blocks ? w.steps * run : w.k}, {b.column_stride, b.row_stride}};
  if (is_empty(to)) return kOk;
  if (const Status status = check_output(to, bits, IREE_UK_FLAG_LITERAL_STRIDES)) return status;
  if (blocks) {
    unpack_gguf(w.tiles, kernel.nr,
                {b.data, 0, b.column_stride, b.row_stride, w.n, w.k, element_of(w)});
    return kOk;
  }
  for (Index j = 0; j < w.n; ++j) {
    const Index n0 = least(kernel.nr, align_up(w.n, lanes_of(kernel)) - (j & -Index{kernel.nr}));
    const Index lane = j % kernel.nr;
    const Byte* const tile = w.tiles + j / kernel.nr * w.steps * kernel.rhs_tile_bytes;
    for (Index k = 0; k < to.size[1]; ++k) {
      const Index from = (k / run * n0 + lane) * run + k % run;
      const Index at = j * b.column_stride + k * b.row_stride;
      Byte* const target = address_of(b.data, at, bits);
      const Byte* const source = address_of(tile, from, bits);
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

void ukrt_weights_destroy(ukrt_weights_t* weights) { release_long_lived(weights); }
