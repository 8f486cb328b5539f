// The model itself: against captures from an NPU1, and its guards and counts.
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <thread>

#include "tools/aie2_model/counts.h"
#include "tools/aie2_model/intrinsics.h"

namespace {

using Lanes = std::vector<uint32_t>;

template <class V, class Lane>
V vector_of(const uint32_t* values) {
  alignas(32) Lane lanes[64 / sizeof(Lane)] = {};
  std::copy_n(values, V().contents.size / sizeof(Lane), lanes);
  return load_vector<V>(lanes);
}

template <class Lane, class V>
void append(Lanes& to, const V& vector) {
  alignas(32) Lane lanes[16];
  store_vector(lanes, vector);
  to.insert(to.end(), std::begin(lanes), std::end(lanes));
}

class Aie2Captures : public testing::Test {
 protected:
  void SetUp() override {
    if (folder() == nullptr) GTEST_SKIP() << "UKRT_AIE2_CAPTURES is not set";
  }
  static const char* folder() { return std::getenv("UKRT_AIE2_CAPTURES"); }

  // The JSON array of `count` numbers under `key`.
  static Lanes read(const std::string& file, const std::string& key, size_t count) {
    std::ifstream in(std::string(folder()) + "/" + file + ".json");
    std::string word;
    while (in >> word && word != '"' + key + "\":") {
    }
    Lanes values(count);
    char separator = 0;
    for (uint32_t& value : values) in >> separator >> value;
    if (!(in >> separator) || separator != ']') {
      throw std::runtime_error(file + " has no " + key + " of the expected length");
    }
    return values;
  }
};

TEST_F(Aie2Captures, NarrowingInEveryMode) {
  for (const unsigned mode : {0, 1, 2, 3, 8, 9, 10, 11, 12, 13}) {
    const std::string file = "vec_conv_bf16_edge_r" + std::to_string(mode);
    const Lanes input = read(file, "input", 96);
    Lanes got;
    set_rnd(mode);
    for (size_t i = 0; i < input.size(); i += 16) {
      append<uint16_t>(got, to_v16bfloat16(vector_of<v16accfloat, uint32_t>(&input[i])));
    }
    set_rnd(rnd_floor);
    EXPECT_EQ(got, read(file, "silicon", 96)) << file;
  }
}

TEST_F(Aie2Captures, Widening) {
  const Lanes input = read("vec_convexp_bf16_denorm", "input", 256);
  Lanes got;
  for (size_t i = 0; i < input.size(); i += 16) {
    append<uint32_t>(got, ups_to_v16accfloat(vector_of<v16bfloat16, uint16_t>(&input[i])));
  }
  EXPECT_EQ(got, read("vec_convexp_bf16_denorm", "silicon", 256));
}

TEST_F(Aie2Captures, Multiplying) {
  const Lanes a = read("vec_mac_bf16_ovf", "input_a", 1728);
  const Lanes b = read("vec_mac_bf16_ovf", "input_b", 1728);
  Lanes want = read("vec_mac_bf16_ovf", "silicon", 864);
  Lanes got;
  for (size_t i = 0; i < a.size(); i += 32) {
    append<uint32_t>(
        got, mac_4x8_8x4(vector_of<v32bfloat16, uint16_t>(&a[i]),
                         vector_of<v32bfloat16, uint16_t>(&b[i]), broadcast_zero_to_v16accfloat()));
  }
  // The sign and payload of a NaN are not modelled.
  for (Lanes* lanes : {&got, &want}) {
    std::ranges::replace_if(
        *lanes, [](uint32_t bits) { return (bits & 0x7FFFFFFF) > 0x7F800000; }, ~0U);
  }
  EXPECT_EQ(got, want);
}

// The bits of sum + the eight terms.
uint32_t add_terms(float sum, std::vector<float> terms) {
  Lanes a(32);
  std::ranges::transform(terms, a.begin(),
                         [](float term) { return std::bit_cast<uint32_t>(term) >> 16; });
  Lanes got;
  append<uint32_t>(got, mac_4x8_8x4(vector_of<v32bfloat16, uint16_t>(a.data()),
                                    vector_of<v32bfloat16, uint16_t>(Lanes(32, 0x3F80).data()),
                                    vector_of<v16accfloat, uint32_t>(
                                        Lanes(16, std::bit_cast<uint32_t>(sum)).data())));
  return got[0];
}

TEST(Aie2Model, RoundsEachTermAtTheLargestOnesLastBit) {
  EXPECT_EQ(add_terms(0, {0x1p30F, 1, -0x1p30F}), 0U);
  EXPECT_EQ(add_terms(0x1p24F, {1, 1, 1, 1, 1, 1, 1, 1}), std::bit_cast<uint32_t>(0x1p24F));
  EXPECT_EQ(add_terms(0x1p24F, {3}), std::bit_cast<uint32_t>(0x1p24F + 4));
  EXPECT_EQ(add_terms(-0.0F, {-0.0F}), 0U);
  EXPECT_EQ(add_terms(0, {-0x1p-127F}), 0x80000000U);
}

TEST(Aie2Model, StartsInFloorModeWithoutSaturation) {
  std::thread([] {
    EXPECT_EQ(get_rnd(), unsigned{rnd_floor});
    EXPECT_EQ(get_sat(), 0U);
  }).join();
}

TEST(Aie2Model, CountsWhatIsUsedAndLive) {
  alignas(32) uint8_t memory[128] = {};
  const aie2_model::Counts counts = aie2_model::count([&] {
    const auto a = load_vector<v64int8>(memory);
    const auto b = shuffle(load_vector<v64int8>(memory), T8_8x8);
    broadcast_zero_to_v32acc32();
    store_vector(memory, mac_4x8_8x8(b, a, mac_4x8_8x8(a, b, load_vector<v32acc32>(memory))));
  });
  EXPECT_EQ(
      (std::vector{counts.operand_loads, counts.accumulator_loads, counts.stores, counts.multiplies,
                   counts.shuffles, counts.conversions, counts.vector_registers,
                   counts.accumulator_registers, counts.reuse_distance}),
      (std::vector{4, 4, 4, 2, 1, 0, 2, 2, 1}));
}

TEST(Aie2ModelDeathTest, AbortsOnAMisalignedAccessOrAFalseHint) {
  alignas(32) uint8_t memory[64] = {};
  EXPECT_DEATH(load_vector<v32int8>(memory + 16), "misaligned");
  EXPECT_DEATH(store_vector(memory + 16, v32int8()), "misaligned");
  EXPECT_DEATH({UKRT_MIN_TRIPS(2, 1)}, "hint");
}

}  // namespace
