// The element formats, and the triples of them that are multiplied. Each is a row of a table.
#pragma once

#include "runtime/format/block_format.h"

namespace ukrt {

enum class Element : uint8_t {
  kF32,
  kF16,
  kBf16,
  kS32,
  kS16,
  kS8,
  kU8,
  kS4,
  kU4,
  kLhsBlock,
  kQ4Block,
  kQ8Block  // and then the rest of kBlockFormats
};

struct Format {
  uint8_t bits;         // of what offsets and strides count: an element, or a byte of a block
  uint8_t block_bytes;  // 0 for plain elements
  uint8_t pack_type;    // the IREE_UK_FLAG_PACK_TYPE_* that makes tiles of it or its bytes, if any
};

// Numbered without gaps, so that they can index tables. The last two names are the 16-bit outputs
// under ROUND_EACH_STEP. After them come the block formats that only the whole matmul takes.
enum class Type : uint8_t {
  kNone,
  kF32,
  kS8,
  kF16,
  kF16ToF16,
  kBf16,
  kBf16ToBf16,
  kS16,
  kS16U4,
  kS16S8,
  kS8S4,
  kU8S8,
  kQ8Q4,
  kQ8Q8,
  kF32F16,
  kF32Bf16,
  kF16EachStep,
  kBf16EachStep
};

struct TypeTraits {
  uint32_t flags;
  Element lhs, rhs, out;
  uint8_t lhs_bits, rhs_bits, out_bits;
};

namespace {

template <class Row, int Count>
struct Table {
  Row at[Count];
};

constexpr int block_index(Element element) {
  return static_cast<int>(element) - static_cast<int>(Element::kQ4Block);
}
constexpr Element block_element(int index) {
  return static_cast<Element>(static_cast<int>(Element::kQ4Block) + index);
}
constexpr const BlockFormat& block_format_of(Element element) {
  return kBlockFormats[block_index(element)];
}

constexpr auto kFormats = []<int... I>(Indices<I...>) {
  return Table<Format, static_cast<int>(Element::kQ4Block) + kBlockFormatCount>{
      {{32, 0, IREE_UK_FLAG_PACK_TYPE_F32F32},
       {16, 0, IREE_UK_FLAG_PACK_TYPE_F16F16},
       {16, 0, IREE_UK_FLAG_PACK_TYPE_BF16BF16},
       {32, 0, IREE_UK_FLAG_PACK_TYPE_I32I32},
       {16, 0, IREE_UK_FLAG_PACK_TYPE_F16F16},
       {8, 0, IREE_UK_FLAG_PACK_TYPE_I8I8},
       {8, 0, IREE_UK_FLAG_PACK_TYPE_I8I8},
       {4, 0, IREE_UK_FLAG_PACK_TYPE_I8I8},
       {4, 0, IREE_UK_FLAG_PACK_TYPE_I8I8},
       {8, IREE_UK_BLOCK_BYTES_LHS, IREE_UK_FLAG_PACK_TYPE_F32Q8},
       {8, kBlockFormats[I].gguf_bytes,
        I < kMmt4dBlockFormats ? IREE_UK_FLAG_PACK_TYPE_GGUF_Q4_0 + I : 0}...}};
}(indices<kBlockFormatCount>());

constexpr const Format& format_of(Element element) {
  return kFormats.at[static_cast<int>(element)];
}
constexpr uint8_t bits_of(Element element) { return format_of(element).bits; }
constexpr bool is_block(Element element) { return element >= Element::kLhsBlock; }
// The weights in one GGUF block.
constexpr Index depth_of(Element element) {
  return block_format_of(element).groups() * IREE_UK_BLOCK_DEPTH;
}
// How far a step of `depth` values reaches, in what strides count.
constexpr Index run_of(Element element, Index depth) {
  return is_block(element) ? format_of(element).block_bytes : depth;
}

constexpr TypeTraits triple(uint32_t flags, Element lhs, Element rhs, Element out) {
  return {flags, lhs, rhs, out, bits_of(lhs), bits_of(rhs), bits_of(out)};
}

constexpr uint32_t kEachStep = IREE_UK_FLAG_MMT4D_ROUND_EACH_STEP;

using enum Element;

constexpr int kMmt4dTypeCount = static_cast<int>(Type::kBf16EachStep) + 1;
constexpr int kTypeCount = kMmt4dTypeCount + kBlockFormatCount - kMmt4dBlockFormats;

constexpr auto kTypeTraits = []<int... I>(Indices<I...>) {
  return Table<TypeTraits, kTypeCount>{
      {{},
       triple(IREE_UK_FLAG_MMT4D_TYPE_F32F32F32, kF32, kF32, kF32),
       triple(IREE_UK_FLAG_MMT4D_TYPE_S8S8S32, kS8, kS8, kS32),
       triple(IREE_UK_FLAG_MMT4D_TYPE_F16F16F32, kF16, kF16, kF32),
       triple(IREE_UK_FLAG_MMT4D_TYPE_F16F16F16, kF16, kF16, kF16),
       triple(IREE_UK_FLAG_MMT4D_TYPE_BF16BF16F32, kBf16, kBf16, kF32),
       triple(IREE_UK_FLAG_MMT4D_TYPE_BF16BF16BF16, kBf16, kBf16, kBf16),
       triple(IREE_UK_FLAG_MMT4D_TYPE_S16S16S32, kS16, kS16, kS32),
       triple(IREE_UK_FLAG_MMT4D_TYPE_S16U4S32, kS16, kU4, kS32),
       triple(IREE_UK_FLAG_MMT4D_TYPE_S16S8S32, kS16, kS8, kS32),
       triple(IREE_UK_FLAG_MMT4D_TYPE_S8S4S32, kS8, kS4, kS32),
       triple(IREE_UK_FLAG_MMT4D_TYPE_U8S8S32, kU8, kS8, kS32),
       triple(IREE_UK_FLAG_MMT4D_TYPE_Q8Q4F32, kLhsBlock, kQ4Block, kF32),
       triple(IREE_UK_FLAG_MMT4D_TYPE_Q8Q8F32, kLhsBlock, kQ8Block, kF32),
       triple(IREE_UK_FLAG_MMT4D_TYPE_F32F16F32, kF32, kF16, kF32),
       triple(IREE_UK_FLAG_MMT4D_TYPE_F32BF16F32, kF32, kBf16, kF32),
       triple(IREE_UK_FLAG_MMT4D_TYPE_F16F16F16 | kEachStep, kF16, kF16, kF16),
       triple(IREE_UK_FLAG_MMT4D_TYPE_BF16BF16BF16 | kEachStep, kBf16, kBf16, kBf16),
       triple(UKRT_MATMUL_TYPE_GGUF(kBlockFormats[kMmt4dBlockFormats + I].gguf_type), kLhsBlock,
              block_element(kMmt4dBlockFormats + I), kF32)...}};
}(indices<kTypeCount - kMmt4dTypeCount>());

constexpr const TypeTraits& traits_of(Type type) { return kTypeTraits.at[static_cast<int>(type)]; }
constexpr bool is_block_scaled(Type type) { return is_block(traits_of(type).lhs); }

// The type that mmt4d flags name, or kNone. IREE's codes count from 1, and ours from U8S8S32.
constexpr Type type_of(uint32_t flags) {
  const uint32_t code = flags & IREE_UK_FLAG_MMT4D_TYPE_MASK;
  if ((flags & kEachStep) != 0) {
    if (code == IREE_UK_FLAG_MMT4D_TYPE_F16F16F16) return Type::kF16EachStep;
    if (code == IREE_UK_FLAG_MMT4D_TYPE_BF16BF16BF16) return Type::kBf16EachStep;
  }
  if (code <= IREE_UK_FLAG_MMT4D_TYPE_S8S4S32) return static_cast<Type>(code);
  const uint32_t ours = code - IREE_UK_FLAG_MMT4D_TYPE_U8S8S32 + static_cast<int>(Type::kU8S8);
  const bool exists = code >= IREE_UK_FLAG_MMT4D_TYPE_U8S8S32 && ours < kMmt4dTypeCount - 2;
  return exists ? static_cast<Type>(ours) : Type::kNone;
}

constexpr Type block_type(int index) {
  return static_cast<Type>(index + (index < kMmt4dBlockFormats
                                        ? static_cast<int>(Type::kQ8Q4)
                                        : kMmt4dTypeCount - kMmt4dBlockFormats));
}

// The same for the flags of a whole matmul, which may name a GGUF type.
constexpr Type matmul_type_of(uint32_t flags) {
  for (int i = 0; i < kBlockFormatCount && (flags & UKRT_MATMUL_TYPE_GGUF(0)) != 0; ++i) {
    if ((flags & IREE_UK_FLAG_MMT4D_TYPE_MASK) == UKRT_MATMUL_TYPE_GGUF(kBlockFormats[i].gguf_type))
      return block_type(i);
  }
  return type_of(flags);
}

// The element size that the flags of pack, unpack or fill name, or 0.
constexpr Index element_bytes_of(uint32_t flags) {
  constexpr uint8_t kBytes[] = {0, 4, 1, 4, 2, 2};
  const uint32_t code = flags & IREE_UK_FLAG_PACK_TYPE_MASK;
  return code < sizeof(kBytes) ? kBytes[code] : 0;
}

}  // namespace
}  // namespace ukrt
