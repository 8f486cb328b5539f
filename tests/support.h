// Small helpers that several test files use.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <functional>
#include <iterator>
#include <ostream>

#include "tools/harness/calls.h"
#include "tools/harness/operand.h"

inline void PrintTo(const iree_uk_kernel_t& kernel, std::ostream* out) {
  *out << harness::name_of(kernel);
}

namespace harness {

inline uint64_t setting(const char* name, uint64_t otherwise) {
  const char* const text = std::getenv(name);
  return text != nullptr ? std::stoull(text) : otherwise;
}

inline int route_of(const iree_uk_mmt4d_params_t& p) {
  int route = -1;
  kernel_for(p, &route);
  return route;
}

// Calls `test` for each kernel of this type, and then for a tile that no kernel has, on each tier.
inline void for_each_tile(uint32_t flags,
                          const std::function<void(const iree_uk_kernel_t&)>& test) {
  std::vector<iree_uk_kernel_t> kernels = runnable_kernels();
  std::erase_if(kernels, [&](const iree_uk_kernel_t& kernel) { return kernel.flags != flags; });
  for (const iree_uk_kernel_t& tier : runnable_tiers())
    kernels.push_back({tier.tier, tier.cpu_bits, flags, {2, 3, 2}});
  for (const iree_uk_kernel_t& kernel : kernels) {
    SCOPED_TRACE(name_of(kernel));
    test(kernel);
  }
}

// A dense product of one tile down and `across` tiles across, whose logical elements are functions
// of their indices, padded with zeros along K.
class Product {
 public:
  using Value = std::function<double(Index line, Index k)>;

  Product(const iree_uk_kernel_t& kernel, Index across, Index depth, const Value& lhs,
          const Value& rhs)
      : p_(dense_mmt4d(kernel.flags, kernel.tile, 1, across, tiles_for(depth, kernel.tile.K0),
                       &kernel.cpu_bits)),
        type_(type_of(kernel.flags)),
        lhs_(lhs_layout(p_), bits_of(type_.lhs), false),
        rhs_(rhs_layout(p_), bits_of(type_.rhs), false),
        out_(out_layout(p_), bits_of(type_.out), false) {
    p_.lhs_buffer = set(lhs_, type_.lhs, depth, lhs);
    p_.rhs_buffer = set(rhs_, type_.rhs, depth, rhs);
    p_.out_buffer = out_.buffer();
  }

  // The output starts as NaN.
  Product& overwrite() {
    require(iree_uk_mmt4d(&p_));
    return *this;
  }
  Product& accumulate_onto(const Value& old) {
    set(out_, type_.out, columns(), old);
    p_.flags |= IREE_UK_FLAG_MMT4D_ACCUMULATE;
    return overwrite();
  }

  [[nodiscard]] Index columns() const { return p_.N * p_.N0; }
  [[nodiscard]] double at(Index row, Index column) const {
    return read(type_.out, out_.buffer(), out_.layout.at_tiled(row, column));
  }
  [[nodiscard]] uint32_t bits_at(Index row, Index column) const {
    return read_bits(out_.bits, out_.buffer(), out_.layout.at_tiled(row, column));
  }

 private:
  static void* set(const Operand& operand, Element element, Index length, const Value& value) {
    const Layout& layout = operand.layout;
    for (Index line = 0; line < layout.sizes[0] * layout.sizes[2]; ++line) {
      for (Index k = 0; k < layout.sizes[1] * layout.sizes[3]; ++k) {
        write(element, operand.buffer(), layout.at_tiled(line, k), k < length ? value(line, k) : 0);
      }
    }
    return operand.buffer();
  }

  iree_uk_mmt4d_params_t p_;
  const Type& type_;
  Operand lhs_, rhs_, out_;
};

inline Product::Value all(double value) {
  return [value](Index, Index) { return value; };
}

}  // namespace harness
