// mmt4d beside IREE: whole products, one tile for each call, every tile, and strided operands.
#include <cstring>
#include <utility>

#include "benchmarks/compare/compare.h"

namespace compare {
namespace {

iree_uk_mmt4d_params_t product_of(const Type& type, iree_uk_tile_t tile, Shape shape,
                                  const uint64_t* cpu = nullptr) {
  return dense_mmt4d(type.flags, tile, tiles_for(shape.m, tile.M0), tiles_for(shape.n, tile.N0),
                     tiles_for(shape.k, tile.K0), cpu);
}

// The widest tile that IREE's compiler emits for this CPU, or else our own.
iree_uk_tile_t iree_tile(const Type& type, Index m, const uint64_t* cpu = nullptr) {
  iree_uk_tile_t tile;
  require(iree_uk_mmt4d_best_tile(type.flags, m, 1024, 1024, cpu, &tile));
  if (tile.N0 == 16 && tile.K0 == 4) tile.K0 = 2;
  return tile;
}

bool iree_has(const Type& type) { return type.flags <= IREE_UK_FLAG_MMT4D_TYPE_S8S4S32; }

Work ours(const iree_uk_mmt4d_params_t& p) {
  return repeated([p] { iree_uk_mmt4d(&p); });
}

// Each contender writes to `work` or to `other`.
Case mmt4d_case(const std::string& group, const std::string& name, Shape shape,
                const Mmt4dWorkload& work, const Mmt4dWorkload* other = nullptr) {
  Case made = product_case(group, name, shape, work.ops(), kernel_for(work.p), work.rhs);
  made.verify = [&work, other](const Work& run) {
    constexpr uint8_t kUnwritten[4] = {0xFF, 0xFF, 0xFF, 0xFF};
    if (other != nullptr) other->out.spoil();
    run(1);
    const bool wrote_other =
        other != nullptr && std::memcmp(other->out.begin(), kUnwritten, 4) != 0;
    (wrote_other ? *other : work).check_and_clear();
  };
  return made;
}

// IREE's scalar code is named apart, and is too slow to run on large shapes.
Contender iree_contender(const Comparison& comparison, const Mmt4dWorkload& work, bool by_tiles) {
  if (!comparison.iree || !iree_has(type_of(work.p.flags))) return {};
  const bool tuned = comparison.iree->is_tuned(work.p);
  if (!tuned && work.ops() > 4e8) return {};
  return {tuned ? "IREE" : "IREE scalar", comparison.iree->mmt4d(work.p, by_tiles)};
}

void whole_products(const Comparison& comparison, const std::string& group, const Type& type,
                    bool on_iree_tile, const uint64_t* cpu = nullptr) {
  for (const Shape shape : comparison.shapes) {
    if (!comparison.wants(group, shape.name()) || shape.count > 1 || shape.transposed_a) continue;
    const iree_uk_tile_t theirs = iree_tile(type, shape.m, cpu);
    iree_uk_tile_t tile = theirs;
    if (!on_iree_tile)
      require(iree_uk_mmt4d_best_tile(type.flags, shape.m, shape.n, shape.k, cpu, &tile));
    const Mmt4dWorkload work(product_of(type, tile, shape, cpu));
    std::optional<Mmt4dWorkload> other;
    if (name_of(tile) != name_of(theirs) && comparison.iree && iree_has(type))
      other.emplace(product_of(type, theirs, shape, cpu));
    Case timed = mmt4d_case(group, shape.name(), shape, work, other ? &*other : nullptr);
    timed.contenders = {{"ukrt", ours(work.p)},
                        comparison.as_before("mmt4d", work.p),
                        iree_contender(comparison, other ? *other : work, false)};
    comparison.run(timed);
  }
}

void through_the_adapter(const Comparison& comparison, const std::string& group,
                         const std::string& name, const iree_uk_mmt4d_params_t& p) {
  if (!comparison.wants(group, name)) return;
  const Mmt4dWorkload work(p);
  Case timed = mmt4d_case(group, name, {p.M * p.M0, p.N * p.N0, p.K * p.K0}, work);
  timed.contenders = {{"ukrt", comparison.adapter.mmt4d(work.p, true)},
                      iree_contender(comparison, work, true)};
  if (comparison.adapter_before)
    timed.contenders.push_back({"ukrt before", comparison.adapter_before->mmt4d(work.p, true)});
  if (p.K == 1) {
    timed.contenders.push_back({"ukrt struct ABI", ours(work.p)});
    timed.unit = "ns";
    timed.roofs.clear();
  }
  comparison.run(timed);
}

void one_tile_for_each_call(const Comparison& comparison, const Type& type) {
  const std::string name(type.name);
  const iree_uk_tile_t tile = iree_tile(type, 1024);
  // A workgroup of IREE's is 256 KiB or less of the inputs, but at least one tile.
  for (const Index depth : {256, 1024, 4096}) {
    const Index tiles = std::max<Index>(1, 2048 / depth);
    through_the_adapter(comparison, "tile per call " + name, "depth " + std::to_string(depth),
                        product_of(type, tile, {tiles * tile.M0, tiles * tile.N0, depth}));
  }
  for (const Shape shape : {Shape{1, 256, 512}, {1, 128, 2048}, {1, 1024, 2048}}) {
    through_the_adapter(comparison, "row per call " + name, shape.name(),
                        product_of(type, iree_tile(type, 1), shape));
  }
  for (const Index m : {1, 16}) {
    through_the_adapter(comparison, "call with K = 1", name + " " + name_of(iree_tile(type, m)),
                        dense_mmt4d(type.flags, iree_tile(type, m), 1, 1, 1));
  }
}

void strided_operands(const Comparison& comparison, const Type& type) {
  for (const Shape shape : {Shape{256, 256, 256}, {1024, 1024, 1024}, {208, 784, 3072}}) {
    for (const auto& [layout, apply] : {std::pair{"windows", &make_windows},
                                        {"row-major lhs", &make_lhs_row_major},
                                        {"row-major out", &make_out_row_major}}) {
      const std::string name = std::string(type.name) + " " + layout + " " + shape.name();
      if (!comparison.wants("strided", name)) continue;
      iree_uk_tile_t tile;
      require(iree_uk_mmt4d_best_tile(type.flags, shape.m, shape.n, shape.k, nullptr, &tile));
      iree_uk_mmt4d_params_t p = product_of(type, tile, shape);
      const Mmt4dWorkload dense(p);
      apply(p);
      const Mmt4dWorkload work(p);
      Case timed = mmt4d_case("strided", name, shape, work, &dense);
      timed.contenders = {{"ukrt", ours(work.p)},
                          comparison.as_before("mmt4d", work.p),
                          {"ukrt dense", ours(dense.p)}};
      comparison.run(timed);
    }
  }
}

}  // namespace

void compare_mmt4d(const Comparison& comparison) {
  for (const char* name : {"f32", "bf16", "bf16bf16bf16", "f16", "s16", "s8", "u8s8"}) {
    whole_products(comparison, std::string("mmt4d ") + name, type_named(name), false);
  }
  whole_products(comparison, "mmt4d s8, IREE's tile", type_named("s8"), true);
  for (const char* name : {"f32", "bf16", "f16", "s16", "s8", "s16s8", "s8s4"})
    one_tile_for_each_call(comparison, type_named(name));
  static const std::vector<iree_uk_kernel_t> kKernels = runnable_kernels();
  static const std::vector<iree_uk_kernel_t> kTiers = runnable_tiers();
  for (const iree_uk_kernel_t& tier : kTiers) {
    if (std::string(tier.tier) == "avx2")
      whole_products(comparison, "mmt4d f32, AVX2 tier", type_named("f32"), true, &tier.cpu_bits);
  }
  for (const iree_uk_kernel_t& kernel : kKernels) {
    const Type& type = type_of(kernel.flags);
    const iree_uk_tile_t tile = kernel.tile;
    const bool emitted =
        (tile.K0 != 4 || tile.N0 != 16) && (tile.K0 != 1 || tile.N0 <= 16) && tile.N0 > 1;
    if (kernel.flags != type.flags || !iree_has(type) || !emitted ||
        std::string(kernel.tier) == "generic")
      continue;
    through_the_adapter(comparison, "every tile", name_of(kernel),
                        product_of(type, tile, {tile.M0, 64, 512}, &kernel.cpu_bits));
  }
  for (const char* name : {"f32", "bf16", "f16", "s16", "s8"})
    strided_operands(comparison, type_named(name));
}

}  // namespace compare
