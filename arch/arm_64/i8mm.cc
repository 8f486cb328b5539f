// i8mm: smmla and usmmla. It uses nothing of dotprod, whose bit a caller may leave clear.
#include "arch/arm_64/block_dot_op.h"
#include "arch/arm_64/matrix_op.h"

namespace ukrt {
namespace {

struct Smmla : IntSums {
  static constexpr uint32_t kOffset = 0;
  static UKRT_INLINE Words prepare(Words weights) { return weights; }
  static UKRT_INLINE Sum mac(Sum sum, Words lhs, Words rhs) {
    return vmmlaq_s32(sum, s8(lhs), s8(rhs));
  }
};

struct Usmmla : IntSums {
  static UKRT_INLINE Sum mac(Sum sum, Words lhs, Words rhs) {
    return vusmmlaq_s32(sum, u8(lhs), s8(rhs));
  }
};

// For one row of a block-scaled type, where smmla would waste half its work.
struct Usdot : IntSums {
  static constexpr uint32_t kOffset = 128;
  static UKRT_INLINE Words prepare(Words weights) { return weights ^ 0x80808080U; }
  template <int Lane, int Half>
  static UKRT_INLINE Sum mac(Sum sum, Words lhs, Words rhs) {
    return vusdotq_laneq_s32(sum, u8(rhs), s8(lhs), Lane);
  }
};

template <int Rows>
using S8Op = MatrixOp<Rows, Smmla>;
template <int Rows>
using U8S8Op = MatrixOp<Rows, Usmmla>;

// Sixteen k: one product for the even ones, and one for the odd.
template <int Rows>
struct S8S4Op : S8Op<Rows> {
  using Acc = Two<int32x4_t>;
  static constexpr int kLhsBytes = 16;
  static constexpr int kRoundRows = 4;

  static UKRT_INLINE Pair load_lhs(const Byte* at, Index row, Index /*step*/) {
    const auto top = load<uint8x16_t>(at);
    const auto bottom = load<uint8x16_t>(at + (Rows - 1) * row);
    return {as_words(vuzp1q_u8(top, bottom)), as_words(vuzp2q_u8(top, bottom))};
  }
  template <int N>
  static UKRT_INLINE Pair load_nth_lhs(const Byte* at) {
    return load_lhs(at + N * kLhsBytes, kLhsBytes, 0);
  }
  static UKRT_INLINE Two<Pair> load_rhs(const Byte* at, Index /*step*/) {
    return {S4Bytes::widen(load<Words>(at)), S4Bytes::widen(load<Words>(at + 16))};
  }
  static UKRT_INLINE Acc mac(Acc sums, Pair lhs, Two<Pair> rhs) {
    sums = S8Op<Rows>::mac(sums, lhs.first, {rhs.first.first, rhs.second.first});
    return S8Op<Rows>::mac(sums, lhs.second, {rhs.first.second, rhs.second.second});
  }
};

// Two rows of a block-scaled type. The integer sums are squares, and the float ones rows.
template <Type T>
struct BlockMatrixOp : BlockDotOp<Smmla, T> {
  using Row = BlockDotOp<Smmla, T>;
  using Acc = Two<typename Row::Acc>;
  using Sum = Two<int32x4_t>;
  static constexpr int kRows = 2;

  static UKRT_INLINE Acc zero() { return {Row::zero(), Row::zero()}; }
  static UKRT_INLINE Acc load_out(const Byte* at, Index row) {
    return {Row::load_out(at, 0), Row::load_out(at + row, 0)};
  }
  static UKRT_INLINE void store_out(Byte* at, Index row, Acc totals) {
    store(at, totals.first);
    store(at + row, totals.second);
  }
  static UKRT_INLINE Sum begin(const Byte* lhs, Index row) {
    const int32x4_t square =
        vcombine_s32(vget_low_s32(Row::begin(lhs, row)), vget_low_s32(Row::begin(lhs + row, row)));
    return {square, square};
  }
  static UKRT_INLINE Words load_lhs(const Byte* at, Index row, Index group) {
    return load_rows<2>(at + Row::depth_of(group), row);
  }
  static UKRT_INLINE Pair load_rhs(const Byte* at, Index group) {
    const auto [near, far] = Row::load_planes(at, group);
    return Row::weights_of({vzip1q_u32(near, far), vzip2q_u32(near, far)}, group);
  }
  static UKRT_INLINE Sum mac(Sum sums, Words values, Pair weights) {
    return S8Op<2>::mac(sums, values, weights);
  }
  static UKRT_INLINE Acc fold(Acc totals, Sum sums, const Byte* lhs, Index row, const Byte* tile,
                              Index column) {
    const Sum rows = both_as<int32x4_t>(swap_corners(both_as<Words>(sums)));
    return {Row::fold(totals.first, rows.first, lhs, row, tile, column),
            Row::fold(totals.second, rows.second, lhs + row, row, tile, column)};
  }
};

template <Type T>
consteval auto block_matrix_tiles() {
  return block_scaled_tiles<T, BlockDotOp<Usdot, T>, BlockMatrixOp<T>>();
}

constexpr auto kTable =
    kernel_table(matrix_tiles<S8Op>(Type::kS8, 8), matrix_tiles<U8S8Op>(Type::kU8S8, 8),
                 // More chains or more rows would leave no room for the unpacked nibbles.
                 gathering(kernel(Type::kS8S4, 8, 16, tile<S8S4Op<1>, 1, 8, 2>(),
                                  tile<S8S4Op<2>, 2>(), tile<S8S4Op<2>, 4>())),
                 block_matrix_tiles<Type::kQ8Q4>(), block_matrix_tiles<Type::kQ8Q8>());

}  // namespace

UKRT_TIER(i8mm, IREE_UK_CPU_ARM_64_I8MM, kArmv82L2Bytes);

}  // namespace ukrt
