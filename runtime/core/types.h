// The element types, and the triples of them that mmt4d multiplies.
#pragma once

#include "runtime/core/base.h"

namespace ukrt {

// The three block types are addressed in bytes.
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
  kQ8Block
};

// mmt4d's types, numbered without gaps so that they can index tables. The last two are the 16-bit
// outputs under ROUND_EACH_STEP.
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
  kF16EachStep,
  kBf16EachStep
};

struct TypeTraits {
  uint32_t flags;
  Element lhs, rhs, out;
  uint8_t lhs_bits, rhs_bits, out_bits;
};

namespace {

constexpr int kTypeCount = static_cast<int>(Type::kBf16EachStep) + 1;

constexpr uint8_t bits_of(Element element) {
  using enum Element;
  if (element == kF32 || element == kS32) return 32;
  if (element == kF16 || element == kBf16 || element == kS16) return 16;
  return element == kS4 || element == kU4 ? 4 : 8;
}

constexpr TypeTraits triple(uint32_t flags, Element lhs, Element rhs, Element out) {
  return {flags, lhs, rhs, out, bits_of(lhs), bits_of(rhs), bits_of(out)};
}

constexpr uint32_t kEachStep = IREE_UK_FLAG_MMT4D_ROUND_EACH_STEP;

constexpr TypeTraits kTypeTraits[kTypeCount] = {
    {},
    triple(IREE_UK_FLAG_MMT4D_TYPE_F32F32F32, Element::kF32, Element::kF32, Element::kF32),
    triple(IREE_UK_FLAG_MMT4D_TYPE_S8S8S32, Element::kS8, Element::kS8, Element::kS32),
    triple(IREE_UK_FLAG_MMT4D_TYPE_F16F16F32, Element::kF16, Element::kF16, Element::kF32),
    triple(IREE_UK_FLAG_MMT4D_TYPE_F16F16F16, Element::kF16, Element::kF16, Element::kF16),
    triple(IREE_UK_FLAG_MMT4D_TYPE_BF16BF16F32, Element::kBf16, Element::kBf16, Element::kF32),
    triple(IREE_UK_FLAG_MMT4D_TYPE_BF16BF16BF16, Element::kBf16, Element::kBf16, Element::kBf16),
    triple(IREE_UK_FLAG_MMT4D_TYPE_S16S16S32, Element::kS16, Element::kS16, Element::kS32),
    triple(IREE_UK_FLAG_MMT4D_TYPE_S16U4S32, Element::kS16, Element::kU4, Element::kS32),
    triple(IREE_UK_FLAG_MMT4D_TYPE_S16S8S32, Element::kS16, Element::kS8, Element::kS32),
    triple(IREE_UK_FLAG_MMT4D_TYPE_S8S4S32, Element::kS8, Element::kS4, Element::kS32),
    triple(IREE_UK_FLAG_MMT4D_TYPE_U8S8S32, Element::kU8, Element::kS8, Element::kS32),
    triple(IREE_UK_FLAG_MMT4D_TYPE_Q8Q4F32, Element::kLhsBlock, Element::kQ4Block, Element::kF32),
    triple(IREE_UK_FLAG_MMT4D_TYPE_Q8Q8F32, Element::kLhsBlock, Element::kQ8Block, Element::kF32),
    triple(IREE_UK_FLAG_MMT4D_TYPE_F16F16F16 | kEachStep, Element::kF16, Element::kF16,
           Element::kF16),
    triple(IREE_UK_FLAG_MMT4D_TYPE_BF16BF16BF16 | kEachStep, Element::kBf16, Element::kBf16,
           Element::kBf16),
};

constexpr const TypeTraits& traits_of(Type type) { return kTypeTraits[static_cast<int>(type)]; }

constexpr bool is_block_scaled(Type type) { return type == Type::kQ8Q4 || type == Type::kQ8Q8; }

// The size of the last dimension of each input.
constexpr Index lhs_run(Type type, Index k0) {
  return is_block_scaled(type) ? IREE_UK_BLOCK_BYTES_LHS : k0;
}

constexpr Index rhs_run(Type type, Index k0) {
  if (!is_block_scaled(type)) return k0;
  return type == Type::kQ8Q4 ? IREE_UK_BLOCK_BYTES_Q4 : IREE_UK_BLOCK_BYTES_Q8;
}

// The type that mmt4d flags name, or kNone.
constexpr Type type_of(uint32_t flags) {
  const uint32_t code = flags & IREE_UK_FLAG_MMT4D_TYPE_MASK;
  if ((flags & kEachStep) != 0) {
    if (code == IREE_UK_FLAG_MMT4D_TYPE_F16F16F16) return Type::kF16EachStep;
    if (code == IREE_UK_FLAG_MMT4D_TYPE_BF16BF16BF16) return Type::kBf16EachStep;
  }
  if (code <= IREE_UK_FLAG_MMT4D_TYPE_S8S4S32) return static_cast<Type>(code);
  if (code < IREE_UK_FLAG_MMT4D_TYPE_U8S8S32 || code > IREE_UK_FLAG_MMT4D_TYPE_Q8Q8F32) {
    return Type::kNone;
  }
  return static_cast<Type>(code - IREE_UK_FLAG_MMT4D_TYPE_U8S8S32 + static_cast<int>(Type::kU8S8));
}

// The element size that the flags of pack, unpack or fill name, or 0.
constexpr Index element_bytes_of(uint32_t flags) {
  switch (flags & IREE_UK_FLAG_PACK_TYPE_MASK) {
    case IREE_UK_FLAG_PACK_TYPE_F32F32:
    case IREE_UK_FLAG_PACK_TYPE_I32I32:
      return 4;
    case IREE_UK_FLAG_PACK_TYPE_F16F16:
    case IREE_UK_FLAG_PACK_TYPE_BF16BF16:
      return 2;
    case IREE_UK_FLAG_PACK_TYPE_I8I8:
      return 1;
    default:
      return 0;
  }
}

}  // namespace
}  // namespace ukrt
