// Apart from the other self-tests, which link against the core alone.
#include <memory>

#include "tools/harness/calls.h"
#include "tools/harness/plain.h"
#include "tools/harness/self_test.h"

namespace harness {
namespace {

enum class Form : uint8_t { kWeights, kRowMajor, kColumnMajor };

// Judges every output. Rows have a gap between them, so a store past the end of one shows.
std::string try_product(uint32_t flags, const uint64_t* cpu, Index m, Index n, Index k, Form form,
                        Random& random) {
  const Type& type = type_of(flags);
  const auto matrix = [&](Index rows, Index columns, Element element) {
    return Operand({0, {rows, columns}, {columns + 2, 1}, IREE_UK_FLAG_LITERAL_STRIDES},
                   bits_of(element), random.one_in(4));
  };
  const bool by_columns = form == Form::kColumnMajor || is_block_scaled(type);
  const Index depth = plain_depth_of(flags, k);
  const Operand a = matrix(m, k, plain_lhs_of(flags));
  const Operand b = by_columns ? matrix(n, depth, type.rhs) : matrix(depth, n, type.rhs);
  const Operand out = matrix(m, n, type.out);
  ukrt_matmul_params_t p = {};
  p.a = {a.buffer(), k + 2, 1};
  p.b = {b.buffer(), by_columns ? 1 : n + 2, by_columns ? depth + 2 : 1};
  p.out = {out.buffer(), n + 2, 1};
  p.m = m;
  p.n = n;
  p.k = k;
  p.flags = flags;
  p.threads = 1;
  p.cpu_data = cpu;
  randomise_inputs(p, random);
  std::vector<double> old(static_cast<size_t>(m * n));
  if (random.one_in(2)) {
    p.flags |= IREE_UK_FLAG_MMT4D_ACCUMULATE;
    out.randomise(type.out, random);
    for (Index i = 0; i < m * n; ++i)
      old[static_cast<size_t>(i)] = read(type.out, out.buffer(), out.layout.at(i / n, i % n));
  }
  ukrt_weights_t* weights = nullptr;
  if (form == Form::kWeights) require(ukrt_weights_create(flags, p.b, k, n, cpu, &weights));
  const std::shared_ptr<ukrt_weights_t> owner(weights, ukrt_weights_destroy);
  p.weights = weights;
  require(ukrt_matmul(&p));
  for (Index i = 0; i < m * n; ++i) {
    const std::string failure = judge_output(p, i / n, i % n, old[static_cast<size_t>(i)]);
    if (!failure.empty()) return failure;
  }
  return out.gaps_intact() ? "" : "it wrote between the rows";
}

// Each strip, a pair and a part of a tile, and two blocks of K.
std::string test_other_gguf_formats(const uint64_t* cpu, Random& random) {
  for (const Type& type : matmul_types().subspan(all_types().size())) {
    for (const Form form : {Form::kWeights, Form::kColumnMajor}) {
      const bool packed = form == Form::kWeights;
      const std::string failure = try_product(type.flags, cpu, packed ? 15 : 4, packed ? 53 : 7,
                                              2 * block_depth_of(type), form, random);
      if (!failure.empty()) return "ukrt_matmul of " + std::string(type.name) + ": " + failure;
    }
  }
  return {};
}

}  // namespace

std::string test_whole_matmuls(const iree_uk_kernel_t& kernel) {
  const Type& type = type_of(kernel.flags);
  if (kernel.tile.M0 != 1) return {};
  Random random(kernel.flags);
  // Each height of strip, and enough strips to pack b. Each width of a last panel, after none or
  // more.
  for (const Index m : {1, 2, 3, 4, 5, 6, 14}) {
    for (const Index last : {0, 16, 32, 48}) {
      for (const Form form : {Form::kWeights, Form::kRowMajor, Form::kColumnMajor}) {
        const Index n = last + random.between(1, 16) + (random.one_in(2) ? 64 : 0);
        Index k = random.one_in(2) ? random.pick<Index>({8, 16, 32})
                                   : random.between(1, last == 0 || m < 3 ? 140 : 24);
        if (is_block_scaled(type)) k = tiles_for(k, kernel.tile.K0) * kernel.tile.K0;
        const std::string failure =
            try_product(kernel.flags, &kernel.cpu_bits, m, n, k, form, random);
        if (failure.empty()) continue;
        constexpr const char* kForms[] = {"weights", "a row-major b", "a column-major b"};
        return "ukrt_matmul of " + std::to_string(m) + "x" + std::to_string(n) + "x" +
               std::to_string(k) + " with " + kForms[static_cast<int>(form)] + ": " + failure;
      }
    }
  }
  // A tier that has Q4_0 has these too, though mmt4d lists no kernel for them.
  return type.rhs == Element::kQ4Block ? test_other_gguf_formats(&kernel.cpu_bits, random) : "";
}

}  // namespace harness
