// What each instruction does.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "tools/aie2_model/counts.h"
#include "tools/aie2_model/floats.h"
#include "tools/aie2_model/intrinsics.h"

namespace aie2_model {
namespace {

constexpr int kHalfBytes = 32;
// What the undefined part of a register holds, so that code which relies on it goes wrong.
constexpr uint8_t kUndefined = 0xA5;

thread_local unsigned modes[2] = {rnd_floor, 0};

void require(bool condition, const char* fault) {
  if (condition) return;
  static_cast<void>(std::fprintf(stderr, "AIE2 model: %s\n", fault));
  std::abort();
}

void check_alignment(const void* address) {
  require(reinterpret_cast<uintptr_t>(address) % 32 == 0, "misaligned vector access");
}

template <class T>
T lane(const Register& from, int i) {
  T value;
  std::memcpy(&value, from.bytes + i * sizeof(T), sizeof(T));
  return value;
}

template <class T, class Make>
void set_lanes(Register& to, Make make) {
  for (int i = 0; i < to.size / int{sizeof(T)}; ++i) {
    const auto value = static_cast<T>(make(i));
    std::memcpy(to.bytes + i * sizeof(T), &value, sizeof(T));
  }
}

int nibble(const Register& from, int i) {
  return static_cast<int8_t>(from.bytes[i / 2] << (i % 2 == 0 ? 4 : 0)) >> 4;
}

// Mode 0 leaves the value to wrap, 1 clamps it, and 3 clamps it symmetrically.
int64_t saturate(int64_t value, int bits) {
  const unsigned mode = get_mode(Mode::kSaturation);
  const int64_t largest = (int64_t{1} << (bits - 1)) - 1;
  return mode == 0 ? value : std::clamp(value, mode == 3 ? -largest : -largest - 1, largest);
}

// Reads a and then b as row-major matrices, and transposes each. The result starts at byte `first`.
void transpose(Register& result, const Register* a, const Register* b, int unit, int rows, int cols,
               int first) {
  set_lanes<uint8_t>(result, [&](int i) {
    const int to = (first + i) / unit;
    const int within = to % (rows * cols);
    const int from = (to - within + within % rows * cols + within / rows) * unit + i % unit;
    if (from < a->size) return a->bytes[from];
    return b != nullptr ? b->bytes[from - a->size] : kUndefined;
  });
}

void permute(Register& result, const Register* a, const Register* b, int mode) {
  switch (mode) {
    case T64_8x2_lo:
      return transpose(result, a, b, 8, 8, 2, 0);
    case T64_8x2_hi:
      return transpose(result, a, b, 8, 8, 2, 64);
    case T16_4x8:
      return transpose(result, a, b, 2, 4, 8, 0);
    case T8_8x8:
      return transpose(result, a, b, 1, 8, 8, 0);
    case T16_4x4:
      return transpose(result, a, b, 2, 4, 4, 0);
    default:
      require(false, "this shuffle mode is not modelled");
  }
}

// Tiles are row-major and have four rows. Sums wrap.
template <class Sum, int Depth, auto ReadA, auto ReadB>
void mac_integers(Register& result, const Register& a, const Register& b, const Register& sums) {
  const int cols = result.size / int{sizeof(Sum)} / 4;
  set_lanes<Sum>(result, [&](int i) {
    Sum sum = lane<Sum>(sums, i);
    for (int k = 0; k < Depth; ++k) {
      sum += static_cast<Sum>(ReadA(a, i / cols * Depth + k) * ReadB(b, k * cols + i % cols));
    }
    return sum;
  });
}

void mac_bf16(Register& result, const Register& a, const Register& b, const Register& sums) {
  set_lanes<uint32_t>(result, [&](int i) {
    uint16_t row[kBf16Depth];
    uint16_t column[kBf16Depth];
    for (int k = 0; k < kBf16Depth; ++k) {
      row[k] = lane<uint16_t>(a, i / 4 * kBf16Depth + k);
      column[k] = lane<uint16_t>(b, k * 4 + i % 4);
    }
    return bf16_dot(row, column, lane<uint32_t>(sums, i));
  });
}

// Returns the unit that does the work. Naming halves of a register takes none.
Unit compute(Opcode opcode, int scalar, Register& result, const Register* a, const Register* b,
             const Register* c) {
  switch (opcode) {
    case Opcode::kBroadcast:
      set_lanes<int32_t>(result, [&](int) { return scalar; });
      return Unit::kConvert;
    case Opcode::kConcat:
      set_lanes<uint8_t>(result,
                         [&](int i) { return (i < kHalfBytes ? a : b)->bytes[i % kHalfBytes]; });
      return Unit::kNone;
    case Opcode::kExtract:
      set_lanes<uint8_t>(result, [&](int i) { return a->bytes[(scalar & 1) * kHalfBytes + i]; });
      return Unit::kNone;
    case Opcode::kSet:
      set_lanes<uint8_t>(result, [&](int i) {
        return i / kHalfBytes == scalar ? a->bytes[i % kHalfBytes] : kUndefined;
      });
      return Unit::kNone;
    case Opcode::kShuffle:
      permute(result, a, b, scalar);
      return Unit::kShuffle;
    case Opcode::kPackNibbles:
      set_lanes<uint8_t>(result, [&](int i) {
        return (saturate(lane<int8_t>(*a, 2 * i), 4) & 15) |
               saturate(lane<int8_t>(*a, 2 * i + 1), 4) << 4;
      });
      return Unit::kShuffle;
    case Opcode::kUnpackNibbles:
      set_lanes<int8_t>(result, [&](int i) { return nibble(*a, i); });
      return Unit::kShuffle;
    case Opcode::kFromBf16:
      set_lanes<uint32_t>(result, [&](int i) { return uint32_t{lane<uint16_t>(*a, i)} << 16; });
      return Unit::kConvert;
    case Opcode::kToBf16:
      set_lanes<uint16_t>(result,
                          [&](int i) { return round_to_bf16(lane<uint32_t>(*a, i), get_rnd()); });
      return Unit::kConvert;
    case Opcode::kFromS32:
      require(scalar == 0, "shifts are not modelled");
      set_lanes<int64_t>(result, [&](int i) { return lane<int32_t>(*a, i); });
      return Unit::kConvert;
    case Opcode::kToS32:
      require(scalar == 0, "shifts are not modelled");
      set_lanes<int32_t>(result, [&](int i) { return saturate(lane<int64_t>(*a, i), 32); });
      return Unit::kConvert;
    case Opcode::kMacBf16:
      mac_bf16(result, *a, *b, *c);
      break;
    case Opcode::kMacS8:
      mac_integers<uint32_t, 8, lane<int8_t>, lane<int8_t>>(result, *a, *b, *c);
      break;
    case Opcode::kMacS8S4:
      mac_integers<uint32_t, 16, lane<int8_t>, nibble>(result, *a, *b, *c);
      break;
    case Opcode::kMacS16:
      mac_integers<uint64_t, 4, lane<int16_t>, lane<int16_t>>(result, *a, *b, *c);
      break;
  }
  return Unit::kMultiply;
}

}  // namespace

void load(const void* from, Register& result) {
  check_alignment(from);
  std::memcpy(result.bytes, from, static_cast<size_t>(result.size));
  result.source =
      record(result.is_accumulator ? Unit::kAccumulatorLoad : Unit::kOperandLoad, result, {});
}

void store(void* to, const Register& value) {
  check_alignment(to);
  std::memcpy(to, value.bytes, static_cast<size_t>(value.size));
  record(Unit::kStore, value, {&value});
}

void run(Opcode opcode, int scalar, Register& result, const Register* a, const Register* b,
         const Register* c) {
  const Unit unit = compute(opcode, scalar, result, a, b, c);
  result.source = record(unit, result, {a, b, c});
}

unsigned get_mode(Mode mode) { return modes[static_cast<int>(mode)]; }
void set_mode(Mode mode, unsigned value) { modes[static_cast<int>(mode)] = value; }

void check_loop_hint(intptr_t promised, intptr_t count) {
  require(count >= promised, "a loop ran fewer times than its hint promised");
}

}  // namespace aie2_model
