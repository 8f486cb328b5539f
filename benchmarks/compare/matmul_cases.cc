// The whole matmul, from plain input to plain output, beside other libraries and on two threads.
#include <utility>

#include "benchmarks/compare/compare.h"

namespace compare {
namespace {

using Single = decltype(ukrt_matmul);
using Batched = decltype(ukrt_matmul_batch);

Work ours(const ukrt_matmul_params_t& p, ukrt_batch_t batch, Single* single = ukrt_matmul,
          Batched* batched = ukrt_matmul_batch) {
  return batch.count == 1 ? repeated([=] { single(&p); }) : repeated([=] { batched(&p, batch); });
}

bool before_has(const Library& library, const ukrt_matmul_params_t& p) {
  iree_uk_tile_t tile;
  return library.find<decltype(iree_uk_mmt4d_best_tile)>("ukrt_iree_uk_mmt4d_best_tile")(
             p.flags, 1, 1, 1, nullptr, &tile) == 0;
}

// Each build packs its own weights.
Work before(const Library& library, ukrt_matmul_params_t p, ukrt_batch_t batch) {
  ukrt_weights_t* made = nullptr;
  if (p.weights != nullptr) {
    require(library.find<decltype(ukrt_weights_create)>("ukrt_weights_create")(
        p.flags, p.b, p.k, p.n, p.cpu_data, &made));
  }
  p.weights = made;
  const std::shared_ptr<ukrt_weights_t> weights(
      made, library.find<decltype(ukrt_weights_destroy)>("ukrt_weights_destroy"));
  const Work work = ours(p, batch, library.find<Single>("ukrt_matmul"),
                         library.find<Batched>("ukrt_matmul_batch"));
  return [weights, work](int64_t count) { work(count); };
}

enum class Setting : uint8_t { kPacked, kPlain, kTransposed, kTwoThreads };

void compare_shape(const Comparison& comparison, const Type& type, Shape shape) {
  using enum Setting;
  const std::string name(type.name);
  const std::pair<Setting, std::string> groups[] = {
      {kPacked, "matmul " + name + ", packed weights"},
      {kPlain, "matmul " + name + ", plain weights"},
      {kTwoThreads, "two threads " + name},
      {kTransposed, "matmul " + name + ", transposed weights"}};
  const bool blocks = is_block_scaled(type);
  std::optional<MatmulWorkload> work;
  for (const auto& [setting, group] : groups) {
    const bool plain = setting == kPlain || setting == kTransposed;
    if (!comparison.wants(group, shape.name()) || (shape.count > 1 && !plain) ||
        (blocks && (plain || shape.k % block_depth_of(type) != 0)))
      continue;
    if (!work || setting == kTransposed)
      work.emplace(type.flags, shape.m, shape.n, shape.k, blocks || setting == kTransposed,
                   shape.transposed_a, shape.count);
    ukrt_matmul_params_t p = plain ? work->p : work->with_weights();
    Case timed = product_case(group, shape.name(), shape, work->ops(),
                              best_kernel(type.flags, shape.m, shape.n, shape.k), work->b);
    timed.contenders = {{"ukrt", ours(p, work->batch)}};
    // Each library rounds its activations in its own way, so peers get some slack there.
    timed.verify = [&, first = true](const Work& run) mutable {
      run(1);
      work->check_and_clear(8, std::exchange(first, false) || !blocks ? 0 : 0x1p-8);
    };
    if (setting == kTwoThreads) {
      p.threads = 2;
      timed.contenders = {{"ukrt", ours(p, work->batch)},
                          {"ukrt on one thread", timed.contenders[0].work}};
      timed.roofs.clear();
    } else {
      for (const auto& [peer, prepare] : peers())
        timed.contenders.push_back({peer, prepare(p, work->batch)});
    }
    if (comparison.before && before_has(*comparison.before, p))
      timed.contenders.push_back({"ukrt before", before(*comparison.before, p, work->batch)});
    comparison.run(timed);
  }
}

}  // namespace

void compare_matmul(const Comparison& comparison) {
  for (const char* name : {"f32", "bf16", "f16", "f32bf16", "s8", "q4_0", "q8_0", "q4_1", "q5_0",
                           "q5_1", "q4_k", "q5_k", "q6_k", "iq4_nl", "iq4_xs", "mxfp4"}) {
    for (const Shape shape : comparison.shapes) compare_shape(comparison, type_named(name), shape);
  }
}

}  // namespace compare
