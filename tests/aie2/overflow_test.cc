// The multiply that AIE2 has in place of the compiler's overflow builtin.
#include <gtest/gtest.h>

#include <vector>

#define UKRT_NO_MUL_OVERFLOW
#include "runtime/base.h"

namespace ukrt {
namespace {

template <class T>
void expect_like_builtin() {
  std::vector<T> edges;
  for (int shift = 0; shift < kIndexBits; ++shift) {
    for (const uintptr_t value : {uintptr_t{1} << shift, uintptr_t{3} << shift}) {
      for (const uintptr_t near : {value - 1, value, value + 1, UINTPTR_MAX / value}) {
        edges.push_back(static_cast<T>(near));
        edges.push_back(static_cast<T>(0 - near));
      }
    }
  }
  for (const T a : edges) {
    if (a < T{0}) continue;
    for (const T b : edges) {
      T got = 0, want = 0;
      ASSERT_EQ(mul_overflows(a, b, &got), __builtin_mul_overflow(a, b, &want)) << a << " * " << b;
      ASSERT_EQ(got, want) << a << " * " << b;
    }
  }
  for (const T b : edges) {  // a constant factor takes another path
    T product = 0;
    EXPECT_FALSE(mul_overflows(T{0}, b, &product)) << b;
    EXPECT_EQ(mul_overflows(T{3}, b, &product), __builtin_mul_overflow(T{3}, b, &product)) << b;
    EXPECT_EQ(mul_overflows(T{8}, b, &product), __builtin_mul_overflow(T{8}, b, &product)) << b;
  }
}

TEST(Aie2Overflow, IsFoundWhereTheBuiltinFindsIt) {
  expect_like_builtin<Index>();
  expect_like_builtin<uintptr_t>();
}

}  // namespace
}  // namespace ukrt
