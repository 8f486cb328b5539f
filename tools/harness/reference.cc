#include "tools/harness/reference.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <sstream>
#include <stdexcept>

namespace harness {
namespace {

constexpr Index kDepth = IREE_UK_BLOCK_DEPTH;

template <class T>
T unaligned(const uint8_t* at) {
  T value;
  std::memcpy(&value, at, sizeof(T));
  return value;
}

// The layouts of docs/quantised.md.
double read_block_value(Element element, const uint8_t* bytes, const Layout& layout, Index line,
                        Index k) {
  const Index lines = layout.sizes[2];
  const Index j = line % lines;
  const uint8_t* const tile = bytes + layout.at(line / lines, k / kDepth);
  k %= kDepth;
  if (element == Element::kLhsBlock) {
    const uint8_t* const block = tile + j * layout.strides[2];
    return static_cast<double>(unaligned<float>(block + kDepth)) * static_cast<int8_t>(block[k]);
  }
  const Index value_bytes = layout.sizes[3] - 2;
  const uint8_t byte = tile[(k % value_bytes / 4 * lines + j) * 4 + k % 4];
  const int value = element == Element::kQ8Block ? static_cast<int8_t>(byte)
                                                 : (k < 16 ? byte & 15 : byte >> 4) - 8;
  return decode_half(Element::kF16, unaligned<uint16_t>(tile + value_bytes * lines + 2 * j)) *
         value;
}

void randomise_block(Element element, uint8_t* tile, const Layout& layout, Index j,
                     Random& random) {
  if (element == Element::kLhsBlock) {
    uint8_t* const block = tile + j * layout.strides[2];
    int32_t negated_sum = 0;
    for (Index k = 0; k < kDepth; ++k) {
      const auto value = static_cast<int32_t>(random.between(-127, 127));
      block[k] = static_cast<uint8_t>(value);
      negated_sum -= value;
    }
    const uint32_t scale = random.element(Element::kF32);
    std::memcpy(block + kDepth, &scale, 4);
    std::memcpy(block + kDepth + 4, &negated_sum, 4);
    return;
  }
  const Index value_bytes = layout.sizes[3] - 2;
  random.fill(Element::kU8, tile + j * value_bytes, value_bytes);
  const auto scale = static_cast<uint16_t>(random.element(Element::kF16));
  std::memcpy(tile + value_bytes * layout.sizes[2] + 2 * j, &scale, 2);
}

void randomise(Element element, const void* buffer, const Layout& layout, Random& random) {
  auto* const bytes = static_cast<uint8_t*>(const_cast<void*>(buffer));
  const int bits = bits_of(element);
  for (Index a = 0; a < layout.sizes[0]; ++a) {
    for (Index b = 0; b < layout.sizes[1]; ++b) {
      for (Index c = 0; c < layout.sizes[2]; ++c) {
        if (element >= Element::kLhsBlock) {
          randomise_block(element, bytes + layout.at(a, b), layout, c, random);
          continue;
        }
        for (Index d = 0; d < layout.sizes[3]; ++d)
          write_bits(bits, bytes, layout.at(a, b, c, d), random.element(element));
      }
    }
  }
}

}  // namespace

void randomise_inputs(const iree_uk_mmt4d_params_t& p, Random& random) {
  randomise(type_of(p.flags).lhs, p.lhs_buffer, lhs_layout(p), random);
  randomise(type_of(p.flags).rhs, p.rhs_buffer, rhs_layout(p), random);
}

std::vector<double> read_line(Element element, const void* buffer, const Layout& layout,
                              Index line) {
  const bool blocks = element >= Element::kLhsBlock;
  std::vector<double> values(
      static_cast<size_t>(layout.sizes[1] * (blocks ? kDepth : layout.sizes[3])));
  for (Index k = 0; double& value : values) {
    value = blocks ? read_block_value(element, static_cast<const uint8_t*>(buffer), layout, line, k)
                   : read(element, buffer, layout.at_tiled(line, k));
    ++k;
  }
  return values;
}

std::string judge_sum(uint32_t flags, const std::vector<double>& a, const std::vector<double>& b,
                      double old, double got, double floor, double ceiling) {
  const Element out = type_of(flags).out;
  double low = old;
  double high = old;
  if (out == Element::kS32) {
    auto sum = static_cast<int64_t>(old);
    for (size_t k = 0; k < a.size(); ++k)
      sum += static_cast<int64_t>(a[k]) * static_cast<int64_t>(b[k]);
    low = high = static_cast<int32_t>(sum);
  } else if (bits_of(out) == 16 && (flags & IREE_UK_FLAG_MMT4D_ROUND_EACH_STEP) != 0) {
    for (size_t k = 0; k < a.size(); ++k) {
      low = high = round_to(out, static_cast<float>(low + static_cast<float>(a[k] * b[k])));
    }
  } else {
    double sum = old;
    double size = std::abs(old);
    for (size_t k = 0; k < a.size(); ++k) {
      sum += a[k] * b[k];
      size += std::abs(a[k] * b[k]);
    }
    const double bound =
        std::isfinite(size) ? static_cast<double>(a.size() + 1) * 0x1p-23 * size : 0;
    low = round_to(out, sum - bound);
    high = round_to(out, sum + bound);
  }
  low = std::clamp(low, floor, ceiling);
  high = std::clamp(high, floor, ceiling);
  if (std::isnan(low) ? std::isnan(got) : low <= got && got <= high) return {};
  std::ostringstream message;
  message.precision(10);
  message << "got " << got << ", not in [" << low << ", " << high << "]";
  return message.str();
}

void spot_check(Index rows, Index columns, int samples,
                const std::function<std::string(Index, Index)>& judge) {
  Random random(1);
  for (int sample = 0; sample < samples; ++sample) {
    // The far corner is where blocking goes wrong first.
    const Index row = random.between(sample == 0 ? rows - 1 : 0, rows - 1);
    const Index column = random.between(sample == 0 ? columns - 1 : 0, columns - 1);
    if (const std::string fault = judge(row, column); !fault.empty()) {
      throw std::runtime_error("wrong result at (" + std::to_string(row) + ", " +
                               std::to_string(column) + "): " + fault);
    }
  }
}

void spot_check(const iree_uk_mmt4d_params_t& p, int samples) {
  const Type& type = type_of(p.flags);
  spot_check(p.M * p.M0, p.N * p.N0, samples, [&](Index row, Index column) {
    return judge_sum(p.flags, read_line(type.lhs, p.lhs_buffer, lhs_layout(p), row),
                     read_line(type.rhs, p.rhs_buffer, rhs_layout(p), column), 0,
                     read(type.out, p.out_buffer, out_layout(p).at_tiled(row, column)));
  });
}

}  // namespace harness
