// The one definition of the entry points whose sizes are fixed at build time.
#pragma once

#include "arch/aie2/mmt4d.h"

namespace ukrt::aie2 {
namespace {

// A matrix of contiguous tiles. Strides lead from tile to tile, in mmt4d's order of dimensions.
struct Operand {
  const void* base;
  Index offset, stride0, stride1;
};

// Peano cannot lower a trap. done() would tell the host that the work is finished, so the core
// raises its error event and goes no further.
UKRT_INLINE void stop_unless(bool condition) {
  if (condition) return;
  for (;;) event_error();
}

template <Type T, Index M, Index N, Index K>
struct FixedSize {
  static constexpr Index kM0 = Op<T>::kRows, kN0 = Op<T>::kCols, kK0 = Op<T>::kDepth;
  static constexpr Index kM = M / kM0, kN = N / kN0, kK = K / kK0;
  static constexpr Index kLhsTile = kM0 * kK0, kRhsTile = kN0 * kK0, kOutTile = kM0 * kN0;
  static_assert(M % kM0 == 0 && N % kN0 == 0 && K % kK0 == 0,
                "each of UKRT_AIE2_SIZES must be whole tiles of each of UKRT_AIE2_TYPES");

  // Not inlined, since several names lead here.
  template <bool KMajor = true>
  static __attribute__((noinline)) void matmul(const Operand& a, const Operand& b, const Operand& c,
                                               bool accumulate) {
    const uint32_t flags = traits_of(T).flags | IREE_UK_FLAG_LITERAL_STRIDES |
                           (accumulate ? IREE_UK_FLAG_MMT4D_ACCUMULATE : 0);
    // clang-format off
    stop_unless(kOk == mmt4d<T>({
        a.base, a.offset, a.stride0, a.stride1, kK0, 1,
        b.base, b.offset, b.stride0, b.stride1, KMajor ? 1 : kK0, KMajor ? kN0 : 1,
        const_cast<void*>(c.base), c.offset, c.stride0, c.stride1, kN0, 1,
        kM, kN, kK, kM0, kN0, kK0, flags, nullptr}));
    // clang-format on
  }

  // Tiles are visited column by column, which makes the longest runs in IREE's layout.
  static __attribute__((noinline)) void zero(const Operand& c) {
    // An integer zero and a float one have the same bits.
    constexpr uint32_t kType =
        traits_of(T).out_bits == 16 ? IREE_UK_FLAG_FILL_TYPE_BF16 : IREE_UK_FLAG_FILL_TYPE_I32;
    stop_unless(kOk == fill({const_cast<void*>(c.base), c.offset, 0, 0, c.stride1, c.stride0, 1, 1,
                             kN, kM, kOutTile, 0, kType | IREE_UK_FLAG_LITERAL_STRIDES, nullptr}));
  }
};

}  // namespace
}  // namespace ukrt::aie2
