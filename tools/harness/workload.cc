#include "tools/harness/workload.h"

#include <algorithm>

#include "tools/harness/calls.h"

namespace harness {
namespace {

Pages arena_for(Index count, Element element) {
  return arena(static_cast<size_t>((count * bits_of(element) + 7) / 8));
}
Pages arena_for(const Layout& layout, Element element) {
  return arena_for(layout.extent()[1], element);
}

double ops_of(Index m, Index n, Index k) {
  return 2 * static_cast<double>(m) * static_cast<double>(n) * static_cast<double>(k);
}

void clear(const Pages& pages) { std::fill(pages.begin(), pages.end(), 0xFF); }

}  // namespace

Mmt4dWorkload::Mmt4dWorkload(const iree_uk_mmt4d_params_t& params, bool random_inputs)
    : p(params),
      lhs(arena_for(lhs_layout(p), type_of(p.flags).lhs)),
      rhs(arena_for(rhs_layout(p), type_of(p.flags).rhs)),
      out(arena_for(out_layout(p), type_of(p.flags).out)) {
  p.lhs_buffer = lhs.begin();
  p.rhs_buffer = rhs.begin();
  p.out_buffer = out.begin();
  Random random(1);
  if (random_inputs) randomise_inputs(p, random);
}

double Mmt4dWorkload::ops() const { return ops_of(p.M * p.M0, p.N * p.N0, p.K * p.K0); }

void Mmt4dWorkload::check_and_clear(int samples) const {
  spot_check(p, samples);
  clear(out);
}

MatmulWorkload::MatmulWorkload(uint32_t flags, Index m, Index n, Index k, bool column_major_b)
    : a(arena_for(m * k, plain_lhs_of(flags))),
      b(arena_for(plain_depth_of(flags, k) * n, type_of(flags).rhs)),
      out(arena_for(m * n, type_of(flags).out)) {
  p.a = {a.begin(), k, 1};
  p.b = column_major_b ? ukrt_matrix_t{b.begin(), 1, plain_depth_of(flags, k)}
                       : ukrt_matrix_t{b.begin(), n, 1};
  p.out = {out.begin(), n, 1};
  p.m = m;
  p.n = n;
  p.k = k;
  p.flags = flags;
  p.threads = 1;
  Random random(1);
  randomise_inputs(p, random);
}

double MatmulWorkload::ops() const { return ops_of(p.m, p.n, p.k); }

void MatmulWorkload::check_and_clear(int samples, double slack) const {
  spot_check(p.m, p.n, samples,
             [&](Index row, Index column) { return judge_output(p, row, column, 0, slack); });
  clear(out);
}

ukrt_matmul_params_t MatmulWorkload::with_weights() {
  if (!weights) {
    ukrt_weights_t* made = nullptr;
    require(ukrt_weights_create(p.flags, p.b, p.k, p.n, p.cpu_data, &made));
    weights.reset(made, ukrt_weights_destroy);
  }
  ukrt_matmul_params_t packed = p;
  packed.weights = weights.get();
  return packed;
}

PackWorkload::PackWorkload(const iree_uk_pack_params_t& params, Element type)
    : pack(params),
      unpack{},
      element(type),
      matrix_layout(plain_layout(pack)),
      tile_layout(tiled_layout(pack)),
      matrix(arena_for(matrix_layout, element)),
      tiles(arena_for(tile_layout, element)) {
  pack.in_buffer = matrix.begin();
  pack.out_buffer = tiles.begin();
  unpack = inverse_of(pack);
}

size_t PackWorkload::bytes() const {
  return static_cast<size_t>(pack.in_size0 * pack.in_size1 * bits_of(element) / 8);
}

void PackWorkload::check(bool packs, const Work& move) const {
  const Pages& source = packs ? matrix : tiles;
  Random random(1);
  std::generate_n(reinterpret_cast<uint64_t*>(source.begin()), (source.size() + 7) / 8,
                  [&] { return random.next(); });
  clear(packs ? tiles : matrix);
  move(1);
  const int bits = bits_of(element);
  spot_check(pack.in_size0, pack.in_size1, 256, [&](Index row, Index column) {
    const bool same = read_bits(bits, matrix.begin(), matrix_layout.at(row, column)) ==
                      read_bits(bits, tiles.begin(), tile_layout.at_tiled(row, column));
    return same ? "" : "the matrix and its tiles differ";
  });
}

}  // namespace harness
