// Apart from the other self-tests, which link against the core alone.
#include <algorithm>
#include <memory>
#include <optional>

#include "tools/harness/calls.h"
#include "tools/harness/plain.h"
#include "tools/harness/self_test.h"

namespace harness {
namespace {

enum class Form : uint8_t { kWeights, kRowMajor, kColumnMajor };

constexpr const char* kFormNames[] = {"weights", "a row-major b", "a column-major b"};

// What may follow a product that is not block-scaled.
struct Layer {
  // A bias, ReLU and a zero point for each row and column, or only the first that are `stages`.
  Layer(ukrt_matmul_params_t& p, Index stages, Random& random)
      : bias(static_cast<size_t>(p.n)), a_zero(static_cast<size_t>(p.m)), b_zero(bias.size()) {
    const bool floats = is_float(type_of(p.flags).out);
    if (stages > 0) {
      random.fill(floats ? Element::kF32 : Element::kS32, bias.data(), p.n);
      p.bias = bias.data();
    }
    if (stages > 1) {
      epilogue.activation = UKRT_ACTIVATION_RELU;
      p.epilogue = &epilogue;
    }
    if (stages < 3 || floats) return;
    for (auto* zero : {&a_zero, &b_zero})
      std::ranges::generate(*zero, [&] { return static_cast<int32_t>(random.between(-99, 99)); });
    epilogue.a_zero_point = {a_zero.data(), p.m};
    epilogue.b_zero_point = {b_zero.data(), p.n};
  }

  // Reads each row and column once, since an emulator is slow. The bias is one more product.
  [[nodiscard]] std::string judge(const ukrt_matmul_params_t& p,
                                  const std::vector<double>& old) const {
    const Type& type = type_of(p.flags);
    const auto line = [&](Element element, const void* data, Index first, Index stride,
                          int32_t zero, double last) {
      std::vector<double> values(static_cast<size_t>(p.k + 1), last);
      for (Index k = 0; k < p.k; ++k)
        values[static_cast<size_t>(k)] = read(element, data, first + k * stride) - zero;
      return values;
    };
    std::vector<std::vector<double>> rows;
    rows.reserve(a_zero.size());
    for (const int32_t zero : a_zero)
      rows.push_back(line(type.lhs, p.a.data, std::ssize(rows) * p.a.row_stride, 1, zero, 1));
    for (Index j = 0; j < p.n; ++j) {
      const std::vector<double> column = line(
          type.rhs, p.b.data, j * p.b.column_stride, p.b.row_stride, b_zero[static_cast<size_t>(j)],
          read(is_float(type.out) ? Element::kF32 : Element::kS32, bias.data(), j));
      for (Index i = 0; i < p.m; ++i) {
        const std::string failure = judge_sum(p.flags, rows[static_cast<size_t>(i)], column,
                                              old[static_cast<size_t>(i * p.n + j)],
                                              read(type.out, p.out.data, i * p.out.row_stride + j),
                                              p.epilogue != nullptr ? 0 : -HUGE_VAL);
        if (!failure.empty()) return failure;
      }
    }
    return {};
  }

  std::vector<uint32_t> bias;
  std::vector<int32_t> a_zero, b_zero;
  ukrt_epilogue_t epilogue = {};
};

void run_in_turn(void* /*context*/, void (*task)(void*, size_t), void* argument, size_t count) {
  for (size_t i = 0; i < count; ++i) task(argument, i);
}

// Judges every output. Rows have a gap between them, so a store past the end of one shows. With
// `stages` of a Layer, it also runs as if on several threads, which must change no bit.
std::string try_product(uint32_t flags, const uint64_t* cpu, Index m, Index n, Index k, Form form,
                        Random& random, std::optional<Index> stages = {}) {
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
  const Layer layer(p, stages.value_or(0), random);
  std::vector<uint8_t> shared;
  if (stages) {
    ukrt_matmul_params_t parts = p;
    parts.threads = 5;
    parts.parallel_for = run_in_turn;
    require(ukrt_matmul(&parts));
    shared = out.bytes();
    out.spoil();
    for (Index i = 0; (p.flags & IREE_UK_FLAG_MMT4D_ACCUMULATE) != 0 && i < m * n; ++i)
      write(type.out, out.buffer(), out.layout.at(i / n, i % n), old[static_cast<size_t>(i)]);
  }
  require(ukrt_matmul(&p));
  if (stages && out.bytes() != shared) return "the bits depend on the thread count";
  if (!out.gaps_intact()) return "it wrote between the rows";
  if (stages) return layer.judge(p, old);
  for (Index i = 0; i < m * n; ++i) {
    const std::string failure = judge_output(p, i / n, i % n, old[static_cast<size_t>(i)]);
    if (!failure.empty()) return failure;
  }
  return {};
}

std::string about(Index m, Index n, Index k, Form form) {
  return "ukrt_matmul of " + std::to_string(m) + "x" + std::to_string(n) + "x" + std::to_string(k) +
         " with " + kFormNames[static_cast<int>(form)] + ": ";
}

// A matrix unit takes only larger products, in squares of 16 rows, columns and words of depth.
std::string test_matrix_unit(const iree_uk_kernel_t& kernel, Random& random) {
  constexpr struct {
    Index m, n, words;
    Form form;
  } kCases[] = {// One square of rows and then two, with each width of a last panel.
                {3, 129, 49, Form::kWeights},
                {9, 96, 31, Form::kWeights},
                {16, 47, 32, Form::kWeights},
                {15, 127, 16, Form::kWeights},
                {17, 80, 17, Form::kWeights},
                {32, 30, 48, Form::kWeights},
                {31, 112, 7, Form::kWeights},
                {33, 59, 20, Form::kRowMajor},
                {47, 64, 33, Form::kColumnMajor},
                // Wide enough to copy the lhs; and enough for two blocks of K, and for threads.
                {18, 272, 18, Form::kWeights},
                {67, 112, 290, Form::kWeights}};
  const Type& type = type_of(kernel.flags);
  const Index per_word = 32 / bits_of(type.lhs);
  for (const auto& [m, n, words, form] : kCases) {
    const Index k = words * per_word - (words % 16 != 0 ? random.between(0, per_word - 1) : 0);
    for (const Index stages : {Index{0}, random.between(1, 3)}) {
      if (words > 100 && stages == 0) continue;  // slow to emulate
      const std::string failure =
          try_product(kernel.flags, &kernel.cpu_bits, m, n, k, form, random, stages);
      if (!failure.empty()) return about(m, n, k, form) + failure;
    }
  }
  return {};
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
  for (const Index m : {1, 2, 3, 4, 5, 6, 8, 14}) {
    for (const Index last : {0, 16, 32, 48}) {
      if (m == 8 && last > 0) break;  // only one vector has such strips
      for (const Form form : {Form::kWeights, Form::kRowMajor, Form::kColumnMajor}) {
        const Index n = last + random.between(1, 16) + (m != 8 && random.one_in(2) ? 64 : 0);
        Index k = random.one_in(2) ? random.pick<Index>({8, 16, 32})
                                   : random.between(1, last == 0 || m < 3 ? 140 : 24);
        if (is_block_scaled(type)) k = tiles_for(k, kernel.tile.K0) * kernel.tile.K0;
        const std::string failure =
            try_product(kernel.flags, &kernel.cpu_bits, m, n, k, form, random);
        if (!failure.empty()) return about(m, n, k, form) + failure;
      }
    }
  }
  if (std::string_view(kernel.tier) == "amx") return test_matrix_unit(kernel, random);
  // A tier that has Q4_0 has these too, though mmt4d lists no kernel for them.
  return type.rhs == Element::kQ4Block ? test_other_gguf_formats(&kernel.cpu_bits, random) : "";
}

}  // namespace harness
