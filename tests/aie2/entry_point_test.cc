// The entry points that AIE compilers call, in four builds, and from MLIR.
#include <dlfcn.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>

#include "tests/aie2/layouts.h"
#include "tools/aie2_model/counts.h"
#include "tools/harness/reference.h"
#include "ukrt/aie2.h"

namespace harness {
namespace {

using Params = iree_uk_mmt4d_params_t;

struct Row {
  std::string name, operands, tile_name;
  uint32_t flags;
  iree_uk_tile_t tile;
};

const Row kRows[] = {
    {"bf16_bf16", "bf16_bf16_bf16", "4x8x4", IREE_UK_FLAG_MMT4D_TYPE_BF16BF16BF16, {4, 4, 8}},
    {"bf16_f32", "bf16_bf16_f32", "4x8x4", IREE_UK_FLAG_MMT4D_TYPE_BF16BF16F32, {4, 4, 8}},
    {"i8_i32", "i8_i8_i32", "4x8x8", IREE_UK_FLAG_MMT4D_TYPE_S8S8S32, {4, 8, 8}},
    {"i8i4_i32", "i8_i4_i32", "4x16x8", IREE_UK_FLAG_MMT4D_TYPE_S8S4S32, {4, 8, 16}},
    {"i16_i32", "i16_i16_i32", "4x4x4", IREE_UK_FLAG_MMT4D_TYPE_S16S16S32, {4, 4, 4}}};

enum class Abi : uint8_t { kFourStrides, kNoStrides, kThreePointer };

// A null library is the model.
template <class Result = void, class... Arguments>
Result call(const char* library, const std::string& name, Arguments... arguments) {
  void* const handle = dlopen(library, RTLD_NOW);
  void* const symbol = handle != nullptr ? dlsym(handle, name.c_str()) : nullptr;
  if (symbol == nullptr) throw std::runtime_error(dlerror());
  return reinterpret_cast<Result (*)(Arguments...)>(symbol)(arguments...);
}

// The dimensions of size 1 may have any stride.
constexpr int64_t kAny = 12345;

struct Build {
  const char* library;
  Abi abi;

  void matmul(const std::string& name, const Params& p, auto... accumulate) const {
    if (abi == Abi::kThreePointer) {
      call(library, name, p.lhs_buffer, p.rhs_buffer, p.out_buffer, accumulate...);
    } else if (abi == Abi::kNoStrides) {
      call(library, name, p.lhs_buffer, p.lhs_offset, p.rhs_buffer, p.rhs_offset, p.out_buffer,
           p.out_offset, accumulate...);
    } else {
      call(library, name, p.lhs_buffer, p.lhs_offset, kAny, kAny, p.lhs_stride1, p.lhs_stride0,
           p.rhs_buffer, p.rhs_offset, kAny, kAny, p.rhs_stride0, p.rhs_stride1, p.out_buffer,
           p.out_offset, kAny, kAny, p.out_stride1, p.out_stride0, accumulate...);
    }
  }

  void zero(const std::string& name, const Params& p) const {
    if (abi == Abi::kThreePointer) return call(library, name, p.out_buffer);
    if (abi == Abi::kNoStrides) return call(library, name, p.out_buffer, p.out_offset);
    call(library, name, p.out_buffer, p.out_offset, kAny, kAny, p.out_stride1, p.out_stride0);
  }
};

constexpr Build kModel = {nullptr, Abi::kFourStrides};
constexpr Build kModelSized = {nullptr, Abi::kNoStrides};

Params dense(const Row& row, Index m, Index n, Index k) {
  return dense_mmt4d(row.flags, row.tile, m / row.tile.M0, n / row.tile.N0, k / row.tile.K0);
}

Params iree_layout(const Row& row, Index m, Index n, Index k, Index gap) {
  Params p = with_k_major_rhs(with_column_major_tiles(dense(row, m, n, k), gap));
  p.lhs_offset = 64;
  p.rhs_offset = 128;
  p.out_offset = 192;
  return p;
}

// A call with random operands between guard pages.
struct Product {
  explicit Product(const Params& params)
      : p(params),
        type(type_of(p.flags)),
        lhs(lhs_layout(p), bits_of(type.lhs), false),
        rhs(rhs_layout(p), bits_of(type.rhs), false),
        out(out_layout(p), bits_of(type.out), false) {
    p.lhs_buffer = lhs.buffer();
    p.rhs_buffer = rhs.buffer();
    p.out_buffer = out.buffer();
    Random random(3);
    randomise_inputs(p, random);
    out.randomise(type.out, random);
  }

  void set(double a, double b, double c) const {
    for (const Index at : lhs.layout.positions()) write(type.lhs, lhs.buffer(), at, a);
    for (const Index at : rhs.layout.positions()) write(type.rhs, rhs.buffer(), at, b);
    for (const Index at : out.layout.positions()) write(type.out, out.buffer(), at, c);
  }
  [[nodiscard]] bool output_is(double value) const {
    return out.gaps_intact() && std::ranges::all_of(out.layout.positions(), [&](Index at) {
             return read(type.out, out.buffer(), at) == value;
           });
  }

  Params p;
  const Type& type;
  Operand lhs, rhs, out;
};

// The struct ABI is tested against the reference, and sums in the same order.
void expect_like_struct_abi(Params p, bool accumulate,
                            const std::function<void(const Params&)>& run) {
  const Product got(p);
  run(got.p);
  if (accumulate) p.flags |= IREE_UK_FLAG_MMT4D_ACCUMULATE;
  const Product want(p);
  require(iree_uk_mmt4d(&want.p));
  EXPECT_TRUE(got.out.bytes() == want.out.bytes());
}

void test_matmul(const Build& build, const std::string& name, const Params& layout) {
  SCOPED_TRACE(name);
  expect_like_struct_abi(layout, true, [&](const Params& p) { build.matmul(name, p); });
  for (const bool accumulate : {false, true}) {
    expect_like_struct_abi(layout, accumulate,
                           [&](const Params& p) { build.matmul(name + "_acc", p, accumulate); });
  }
}

void test_zero(const Build& build, const std::string& name, const Params& layout) {
  const Product product(layout);
  build.zero(name, product.p);
  EXPECT_TRUE(product.output_is(0)) << name;
}

TEST(Aie2EntryPoints, TakeFourStridesWithoutASize) {
  for (const Row& row : kRows) {
    const Params p = iree_layout(row, 64, 64, 64, 3);
    test_matmul(kModel, "matmul_" + row.name, p);
    test_zero(kModel, "zero_" + row.name, p);
    const Build build = {UKRT_OTHER_SIZES, Abi::kFourStrides};
    test_matmul(build, "matmul_" + row.name, iree_layout(row, 20, 24, 48, 1));
    test_zero(build, "zero_" + row.name, iree_layout(row, 20, 24, 48, 1));
  }
  test_zero(kModel, "zero_bf16", iree_layout(kRows[0], 64, 64, 64, 1));
  test_zero(kModel, "zero_f32", iree_layout(kRows[1], 64, 64, 64, 1));
  test_zero(kModel, "zero_i32", iree_layout(kRows[2], 64, 64, 64, 1));
}

void test_sized_names(const Build& build, Index m, Index n, Index k) {
  const std::string m_by_n = std::to_string(m) + "x" + std::to_string(n);
  for (const Row& row : kRows) {
    const std::string name =
        "matmul_" + row.operands + "_" + m_by_n + "x" + std::to_string(k) + "_" + row.tile_name;
    SCOPED_TRACE(name);
    const Params layout = iree_layout(row, m, n, k, 0);
    expect_like_struct_abi(layout, true, [&](const Params& p) { build.matmul(name, p); });
    test_zero(build, "zero_fill" + row.name.substr(row.name.find('_')) + "_" + m_by_n, layout);
  }
}

TEST(Aie2EntryPoints, TakeNoStridesWithASize) {
  test_sized_names(kModelSized, 64, 64, 64);
  test_sized_names({UKRT_OTHER_SIZES, Abi::kNoStrides}, 20, 24, 48);
  test_sized_names({UKRT_OTHER_SIZES, Abi::kNoStrides}, 4, 8, 16);
}

// A caller of one of these would be passing strides, so it must not link.
TEST(Aie2EntryPoints, HaveNoSizedNameThatIreeAmdAieDoesNotEmit) {
  EXPECT_NE(dlsym(RTLD_DEFAULT, "zero_fill_f32_64x64"), nullptr);
  EXPECT_EQ(dlsym(RTLD_DEFAULT, "zero_f32_64x64"), nullptr);
  EXPECT_EQ(dlsym(RTLD_DEFAULT, "matmul_bf16_bf16_f32_64x64x64_4x8x4_acc"), nullptr);
}

TEST(Aie2EntryPoints, TakeThreePointers) {
  const Build build = {UKRT_THREE_POINTER, Abi::kThreePointer};
  for (const Row& row : kRows) {
    const Params column_major_b = dense(row, 20, 24, 48);
    test_matmul({UKRT_B_COL_MAJ, Abi::kThreePointer}, "matmul_" + row.name, column_major_b);
    Params p = with_k_major_rhs(column_major_b);
    p.rhs_stride0 = p.rhs_stride1;
    p.rhs_stride1 *= p.N;
    test_matmul(build, "matmul_" + row.name, p);
    test_zero(build, "zero" + row.name.substr(row.name.find('_')), p);
  }
}

// The model traps at the error event, with a signal that depends on the host. An abort would be the
// model's, after a missed check.
bool trapped(int status) {
  return WIFSIGNALED(status) && (WTERMSIG(status) == SIGILL || WTERMSIG(status) == SIGTRAP);
}

TEST(Aie2EntryPointsDeathTest, StopOnBadInput) {
  const Product product(iree_layout(kRows[0], 64, 64, 64, 0));
  const auto with = [&](Index Params::* field, Index value) {
    Params p = product.p;
    p.*field = value;
    return p;
  };
  EXPECT_EXIT(kModel.matmul("matmul_bf16_bf16", with(&Params::lhs_offset, 8)), trapped, "");
  EXPECT_EXIT(kModel.matmul("matmul_bf16_bf16", with(&Params::out_stride1, 16)), trapped, "");
  EXPECT_EXIT(kModel.zero("zero_bf16", with(&Params::out_offset, 8)), trapped, "");
  EXPECT_EXIT(zero_bf16(nullptr, 0, 0, 0, 256, 16), trapped, "");
  EXPECT_EXIT(kModelSized.zero("zero_fill_bf16_64x64", with(&Params::out_offset, 8)), trapped, "");
  Params in_place = product.p;
  in_place.lhs_buffer = in_place.out_buffer;
  EXPECT_EXIT(kModel.matmul("matmul_bf16_bf16", in_place), trapped, "");
  // These are the four strides of a buffer of rank 4.
  EXPECT_EXIT(zero_bf16(product.p.out_buffer, 192, 256, 16, 4, 1), trapped, "");
  for (const auto stride : {&Params::lhs_stride0, &Params::lhs_stride1, &Params::rhs_stride0,
                            &Params::rhs_stride1, &Params::out_stride0, &Params::out_stride1}) {
    EXPECT_EXIT(kModel.matmul("matmul_bf16_bf16", with(stride, 0)), trapped, "");
  }
}

TEST(Aie2EntryPoints, AccumulateToDepth2048InBlocksOf64) {
  const auto gives = [](const Row& row, bool accumulate, double want) {
    const Product product(iree_layout(row, 64, 64, 2048, 0));
    product.set(2, 3, 7);
    Params p = product.p;
    for (int block = 0; block < 32; ++block) {
      kModel.matmul("matmul_" + row.name + "_acc", p, accumulate || block > 0);
      p.lhs_offset += 8 * p.lhs_stride1;
      p.rhs_offset += 8 * p.rhs_stride1;
    }
    return product.output_is(want);
  };
  EXPECT_TRUE(gives(kRows[1], true, 12295));
  EXPECT_TRUE(gives(kRows[1], false, 12288));
  EXPECT_TRUE(gives(kRows[0], true, 12288));
}

TEST(Aie2EntryPoints, RoundTiesToEven) {
  const Product product(iree_layout(kRows[0], 64, 64, 64, 0));
  for (const double sign : {1, -1}) {
    for (const auto& [added, want] : {std::pair{1.0, 256}, {3.0, 260}}) {
      product.set(sign * added / 64, 1, sign * 256);
      kModel.matmul("matmul_bf16_bf16", product.p);
      EXPECT_TRUE(product.output_is(sign * want)) << sign * added;
    }
  }
}

TEST(Aie2SelfTest, PassesUnlessAResultIsWrong) {
  const Pages a(8192), b(8192), c(16384);
  EXPECT_EQ(ukrt_aie2_self_test(a.begin(), b.begin(), c.begin()), 0);
  constexpr auto call_self_test = call<int, void*, void*, void*>;
  EXPECT_EQ(
      call_self_test(UKRT_OTHER_SIZES, "ukrt_aie2_self_test", a.begin(), b.begin(), c.begin()), 0);
  EXPECT_EQ(ukrt_aie2_self_test(a.begin(), a.begin(), c.begin()), 1);
}

// A cycle has room for two loads, a store, a shuffle and a multiply.
void expect_busy(const std::string& name, bool is_float, const std::function<void()>& work) {
  const aie2_model::Counts c = aie2_model::count(work);
  const int loop_cycles = std::max({c.multiplies, c.operand_loads / 2, c.shuffles});
  const int call_cycles = loop_cycles + c.accumulator_loads + c.stores;
  std::printf(
      "%s: %d multiplies, %d operand loads, %d shuffles: %d%% busy; %d accumulator loads, "
      "%d stores, %d conversions: %d%% if none overlaps; %d x and %d bm registers\n",
      name.c_str(), c.multiplies, c.operand_loads, c.shuffles, 100 * c.multiplies / loop_cycles,
      c.accumulator_loads, c.stores, c.conversions, 100 * c.multiplies / call_cycles,
      c.vector_registers, c.accumulator_registers);
  EXPECT_GE(10 * c.multiplies, 9 * loop_cycles);
  EXPECT_GE(c.reuse_distance, is_float ? 4 : 2);
  EXPECT_LE(c.vector_registers, 12);
  EXPECT_LE(c.accumulator_registers, 18);
}

TEST(Aie2Counts, KeepTheMultiplierBusyWithinTheRegisters) {
  for (const Row& row : kRows) {
    const Product product(iree_layout(row, 64, 64, 64, 0));
    const bool floats = is_float(product.type.out);
    expect_busy("matmul_" + row.name, floats,
                [&] { kModel.matmul("matmul_" + row.name, product.p); });
    if (product.type.rhs == Element::kS4) continue;  // its transpose is slow, as the docs say
    const Product transposed(dense(row, 64, 64, 64));
    expect_busy("  rhs [N0][K0], overwriting", floats,
                [&] { require(iree_uk_mmt4d(&transposed.p)); });
  }
}

// tools/ci/aie2 lowers caller.mlir to this library.
const char* mlir_caller() { return std::getenv("UKRT_AIE2_MLIR_CALLER"); }

TEST(Aie2Mlir, ChangesExactlyItsWindow) {
  if (mlir_caller() == nullptr) GTEST_SKIP() << "UKRT_AIE2_MLIR_CALLER is not set";
  constexpr int64_t kColumn = 5, kRow = 11;
  Params p = with_k_major_rhs(with_column_major_tiles(dense(kRows[0], 64, 64, 64), 0));
  const Operand whole({0, {32, 32, 4, 4}, {512, 16, 4, 1}, 0}, 16, false);
  p.out_stride1 = 512;
  p.out_offset = kColumn * 512 + kRow * 16;
  const Product product(p);
  p = product.p;
  p.out_buffer = whole.buffer();
  call(mlir_caller(), "multiply_into_window", p.lhs_buffer, p.rhs_buffer, p.out_buffer, kColumn,
       kRow);

  const std::vector<Index> window = out_layout(p).positions();
  std::vector<Index> changed = whole.layout.positions();
  std::erase_if(changed, [&](Index at) { return read_bits(16, p.out_buffer, at) == 0xFFFF; });
  EXPECT_EQ(changed.size(), 4096U);
  EXPECT_TRUE(std::ranges::is_permutation(changed, window));
  EXPECT_TRUE(whole.gaps_intact());
  EXPECT_NO_THROW(spot_check(p, 4096));
}

TEST(Aie2Mlir, CallsTheSizedNamesAsIreeAmdAieDoes) {
  if (mlir_caller() == nullptr) GTEST_SKIP() << "UKRT_AIE2_MLIR_CALLER is not set";
  Params layout = with_k_major_rhs(with_column_major_tiles(dense(kRows[1], 64, 64, 64), 0));
  const auto run = [](const char* name) {
    return [name](const Params& p) {
      call(mlir_caller(), name, p.lhs_buffer, p.rhs_buffer, p.out_buffer);
    };
  };
  expect_like_struct_abi(layout, false, run("sized_rank_4"));
  layout.lhs_offset = 4096;
  layout.rhs_offset = 8192;
  layout.out_offset = 12288;
  expect_like_struct_abi(layout, false, run("sized_rank_6"));
}

TEST(Aie2Mlir, AccumulatesToDepth2048) {
  if (mlir_caller() == nullptr) GTEST_SKIP() << "UKRT_AIE2_MLIR_CALLER is not set";
  const Product product(
      with_k_major_rhs(with_column_major_tiles(dense(kRows[1], 64, 64, 2048), 0)));
  product.set(2, 3, 7);
  call(mlir_caller(), "accumulate_in_blocks", product.p.lhs_buffer, product.p.rhs_buffer,
       product.p.out_buffer);
  EXPECT_TRUE(product.output_is(12295));
}

}  // namespace
}  // namespace harness
