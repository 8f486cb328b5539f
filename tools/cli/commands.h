// The subcommands of `ukrt`. Each returns its exit code, and throws on bad input or a wrong result.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "tools/harness/elements.h"

namespace cli {

using harness::Index;

struct BenchOptions {
  std::string type;
  std::string shape;
  int threads = 1;
  double seconds = 1;
};

struct ExplainOptions {
  std::string type;
  std::string tile;
  std::vector<Index> lhs_strides, rhs_strides, out_strides;
  bool round_each_step = false;
};

int info(bool list_kernels);
int check();
int explain(const ExplainOptions& options);
int bench(const BenchOptions& options);

// Three positive numbers, as in "64x32x8".
std::array<Index, 3> parse_sizes(const std::string& text, Index largest);

}  // namespace cli
