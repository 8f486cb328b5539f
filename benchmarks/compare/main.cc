#include <algorithm>
#include <cstdio>

#include "benchmarks/compare/compare.h"

namespace compare {
namespace {

std::vector<Shape> suite() {
  std::vector<Shape> shapes;
  for (const Index size : {8, 16, 32, 64, 256, 1024, 2048, 4096})
    shapes.push_back({size, size, size});
  shapes.insert(shapes.end(),
                {{128, 4096, 4096}, {512, 11008, 4096}, {197, 768, 768}, {1001, 333, 777}});
  for (const Index m : {1, 2, 4})
    shapes.insert(shapes.end(), {{m, 512, 512}, {m, 2048, 2048}, {m, 11008, 4096}});
  return shapes;
}

}  // namespace

std::vector<std::pair<std::string, Peer>>& peers() {
  static std::vector<std::pair<std::string, Peer>> all;
  return all;
}

void Comparison::run(Case timed) const {
  std::erase_if(timed.contenders, [](const Contender& contender) { return !contender.work; });
  std::vector<Work> works;
  std::string wrong;
  std::erase_if(timed.contenders, [&](const Contender& contender) {
    try {
      timed.verify(contender.work);
    } catch (const std::exception& error) {
      if (contender.name.starts_with("ukrt"))
        throw std::runtime_error(timed.group + "/" + timed.name + ", " + contender.name + ": " +
                                 error.what());
      wrong += (wrong.empty() ? "\"" : ", \"") + contender.name + "\"";
      return true;
    }
    works.push_back(contender.work);
    return false;
  });
  for (const auto& roof : timed.roofs) works.push_back(roof.first);
  const std::vector<double> best = best_seconds(works, seconds);
  double limit = 0;
  for (size_t i = 0; i < timed.roofs.size(); ++i)
    limit = std::max(limit, best[timed.contenders.size() + i] * timed.roofs[i].second);
  std::printf(
      R"({"group": "%s", "name": "%s", "size_class": "%s", "unit": "%s", "amount": %g, "limit": %g, "wrong": [%s], "seconds": {)",
      timed.group.c_str(), timed.name.c_str(), timed.size_class.c_str(), timed.unit, timed.amount,
      limit, wrong.c_str());
  for (size_t i = 0; i < timed.contenders.size(); ++i)
    std::printf(R"(%s"%s": %g)", i > 0 ? ", " : "", timed.contenders[i].name.c_str(), best[i]);
  std::printf("}}\n");
  static_cast<void>(std::fflush(stdout));
}

Case product_case(std::string group, std::string name, Shape shape, double ops,
                  const iree_uk_kernel_t& kernel, const Pages& weights) {
  double peak_ops = 0;
  const Work peak = peak_work(kernel, peak_ops);
  const char* const larger = shape.is_decode() ? "decode" : "large";
  Case made = {std::move(group),
               std::move(name),
               shape.is_small() ? "small" : larger,
               "Gop/s",
               ops,
               {},
               {},
               {{peak, ops / peak_ops}}};
  if (shape.m < 32 && weights.size() >= 1024)
    made.roofs.emplace_back(read_work(weights.begin(), weights.size()), 1);
  return made;
}

}  // namespace compare

// Run through tools/compare, which explains the arguments.
int main(int argc, char** argv) try {
  using namespace compare;
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  constexpr size_t kOptions = 4, kPerShape = 5;
  if (arguments.size() < kOptions || (arguments.size() - kOptions) % kPerShape != 0)
    throw std::invalid_argument(
        "usage: FILTER SECONDS IREE_LIBRARY BEFORE [M N K COUNT TRANSPOSED]...");
  Comparison comparison = {std::regex(arguments[0]),
                           std::stod(arguments[1]),
                           {},
                           FlatLibrary(UKRT_ADAPTER_PATH),
                           {},
                           {},
                           {}};
  if (!arguments[2].empty()) comparison.iree.emplace(arguments[2]);
  if (!arguments[3].empty()) {
    comparison.before.emplace(arguments[3] + "/libukrt.so");
    comparison.adapter_before.emplace(arguments[3] + "/libukrt_iree.so");
  }
  for (size_t i = kOptions; i < arguments.size(); i += kPerShape) {
    const auto field = [&](size_t at) { return std::stol(arguments[i + at]); };
    comparison.shapes.push_back({field(0), field(1), field(2), field(3), field(4) != 0});
  }
  if (comparison.shapes.empty()) comparison.shapes = suite();
  compare_mmt4d(comparison);
  compare_moves(comparison);
  compare_matmul(comparison);
  return 0;
} catch (const std::exception& error) {
  static_cast<void>(std::fprintf(stderr, "ukrt_compare: %s\n", error.what()));
  return 1;
}
