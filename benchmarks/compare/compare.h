// The comparison benchmark: each case times ukrt, its peers and the limit in turn, and prints one
// line of JSON. tools/compare turns those into tables and a chart.
#pragma once

#include <optional>
#include <regex>
#include <string>
#include <vector>

#include "tools/harness/calls.h"
#include "tools/harness/workload.h"

namespace compare {

using namespace harness;

struct Shape {
  Index m, n, k;
  [[nodiscard]] std::string name() const {
    return std::to_string(m) + "x" + std::to_string(n) + "x" + std::to_string(k);
  }
  [[nodiscard]] bool is_decode() const { return m <= 4; }
  [[nodiscard]] bool is_small() const { return m * n * k <= 64 * 64 * 64 && !is_decode(); }
};

// A shared library with IREE's flat ABI: IREE's own ukernels, or our adapter.
struct FlatLibrary {
  explicit FlatLibrary(const std::string& path);
  // One call for all of the dense product, or one for each tile as IREE's compiler makes them.
  [[nodiscard]] Work mmt4d(const iree_uk_mmt4d_params_t& p, bool by_tiles) const;
  [[nodiscard]] Work pack(const iree_uk_pack_params_t& p) const;
  [[nodiscard]] Work unpack(const iree_uk_unpack_params_t& p) const;
  [[nodiscard]] bool is_tuned(const iree_uk_mmt4d_params_t& p) const;

 private:
  void* library_;
};

struct Contender {
  std::string name;
  Work work;
};

struct Case {
  std::string group, name;
  std::string size_class;  // for geometric means
  const char* unit;
  double amount;                            // of operations or bytes in one run
  std::vector<Contender> contenders;        // ours first; those with no work are left out
  std::function<void(const Work&)> verify;  // runs a contender's work once, and checks it
  // The limit is the slowest of these, each multiplied by its factor.
  std::vector<std::pair<Work, double>> roofs;
};

struct Comparison {
  // By "group/name".
  [[nodiscard]] bool wants(const std::string& group, const std::string& name) const {
    return std::regex_search(group + "/" + name, filter);
  }
  void run(Case timed) const;

  std::regex filter;
  double seconds;
  std::vector<Shape> shapes;
  FlatLibrary adapter;
  std::optional<FlatLibrary> iree;
};

// A case for a product whose limit is the kernel's peak instruction, or the reading of `weights`.
Case product_case(std::string group, std::string name, Shape shape, double ops,
                  const iree_uk_kernel_t& kernel, const Pages& weights);

void compare_mmt4d(const Comparison& comparison);
void compare_moves(const Comparison& comparison);
void compare_matmul(const Comparison& comparison);

// Each peer gives the work of the same product on one thread, or nothing if it cannot do it. It
// prepares b beforehand if `p` has weights. The peers that the build found register themselves.
using Peer = Work (*)(const ukrt_matmul_params_t& p);
std::vector<std::pair<std::string, Peer>>& peers();

inline bool register_peer(const char* name, Peer peer) {
  peers().emplace_back(name, peer);
  return true;
}

}  // namespace compare
