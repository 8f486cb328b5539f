#include "tools/harness/plain.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "tools/harness/gguf.h"

namespace harness {
namespace {

constexpr Index kDepth = IREE_UK_BLOCK_DEPTH;

// What the documented quantisation makes of a row.
void round_to_blocks(std::vector<double>& row) {
  for (auto block = row.begin(); block != row.end(); block += kDepth) {
    float largest = 0;
    std::for_each_n(block, kDepth, [&](double value) {
      largest = std::max(largest, std::abs(static_cast<float>(value)));
    });
    std::for_each_n(block, largest > 0 ? kDepth : 0, [&](double& value) {
      value = static_cast<double>(std::nearbyint(static_cast<float>(value) / largest * 127)) *
              (largest / 127);
    });
  }
}

}  // namespace

Element plain_lhs_of(uint32_t flags) {
  if (!is_block_scaled(type_of(flags))) return type_of(flags).lhs;
  return (flags & UKRT_MATMUL_FLAG_A_IS_BF16) != 0 ? Element::kBf16 : Element::kF32;
}

Index plain_depth_of(uint32_t flags, Index k) {
  return k / block_depth_of(type_of(flags)) * run_of(type_of(flags).rhs, 1);
}

ukrt_matmul_params_t item_of(ukrt_matmul_params_t p, const ukrt_batch_t& batch, Index i) {
  const Type& type = type_of(p.flags);
  p.a.data =
      static_cast<const char*>(p.a.data) + i * batch.a_stride * bits_of(plain_lhs_of(p.flags)) / 8;
  p.b.data = static_cast<const char*>(p.b.data) + i * batch.b_stride * bits_of(type.rhs) / 8;
  p.out.data = static_cast<char*>(p.out.data) + i * batch.out_stride * bits_of(type.out) / 8;
  return p;
}

void randomise_inputs(const ukrt_matmul_params_t& p, Random& random) {
  const auto fill = [&](const ukrt_matrix_t& matrix, Element element, Index rows, Index columns) {
    const int bits = bits_of(element);
    const Index block = run_of(element, 0);
    const bool by_rows = std::abs(matrix.column_stride) <= std::abs(matrix.row_stride);
    for (Index line = 0; line < (by_rows ? rows : columns); ++line) {
      for (Index at = 0; at < (by_rows ? columns : rows); ++at) {
        const Index i = by_rows ? line : at;
        const Index j = by_rows ? at : line;
        const uint32_t value =
            block > 0 ? random_gguf_byte(element, i % block, random) : random.element(element);
        write_bits(bits, const_cast<void*>(matrix.data),
                   i * matrix.row_stride + j * matrix.column_stride, value);
      }
    }
  };
  fill(p.a, plain_lhs_of(p.flags), p.m, p.k);
  fill(p.b, type_of(p.flags).rhs, plain_depth_of(p.flags, p.k), p.n);
}

std::string judge_output(const ukrt_matmul_params_t& p, Index row, Index column, double old,
                         double slack) {
  const Type& type = type_of(p.flags);
  std::vector<double> a;
  a.reserve(static_cast<size_t>(p.k));
  std::vector<double> b;
  const Element lhs = plain_lhs_of(p.flags);
  for (Index k = 0; k < p.k; ++k)
    a.push_back(read(lhs, p.a.data, row * p.a.row_stride + k * p.a.column_stride));
  if (is_block_scaled(type)) {
    round_to_blocks(a);
    b.resize(a.size());
    const Index depth = block_depth_of(type);
    for (Index k = 0; k < p.k; ++k) {
      const auto [scaled, minimum] =
          read_gguf(type.rhs,
                    static_cast<const uint8_t*>(p.b.data) +
                        (column * p.b.column_stride + plain_depth_of(p.flags, k) * p.b.row_stride),
                    p.b.row_stride, static_cast<int>(k % depth));
      b[static_cast<size_t>(k)] = scaled;
      if (minimum == 0) continue;
      a.push_back(a[static_cast<size_t>(k)]);
      b.push_back(minimum);
    }
  } else {
    for (Index k = 0; k < p.k; ++k)
      b.push_back(read(type.rhs, p.b.data, k * p.b.row_stride + column * p.b.column_stride));
  }
  if (p.bias != nullptr) {
    a.push_back(1);
    b.push_back(read(is_float(type.out) ? Element::kF32 : Element::kS32, p.bias, column));
  }
  const double got =
      read(type.out, p.out.data, row * p.out.row_stride + column * p.out.column_stride);
  if (slack > 0) {
    const double size = std::inner_product(a.begin(), a.end(), b.begin(), 0.0, std::plus(),
                                           [](double x, double y) { return std::abs(x * y); });
    if (std::abs(got - std::inner_product(a.begin(), a.end(), b.begin(), old)) <= slack * size)
      return {};
  }
  if ((p.flags & UKRT_MATMUL_FLAG_CLAMP) == 0) return judge_sum(p.flags, a, b, old, got);
  return judge_sum(p.flags, a, b, old, got, p.clamp_low, p.clamp_high);
}

}  // namespace harness
