// The part of Peano's AIE2 header that arch/aie2 uses, under its real names. Like that header, this
// one is included from the command line. Beneath it is either the host model or the riscv32
// stand-in.
#pragma once

#ifdef UKRT_AIE2_STAND_IN
#include "stand_in.h"
#else
#include "model.h"
#endif

// The lane types serve only to keep the vector types apart.
using v64int4 = aie2_model::Vector<uint8_t, 32>;
using v128int4 = aie2_model::Vector<uint8_t, 64>;
using v32int8 = aie2_model::Vector<int8_t, 32>;
using v64int8 = aie2_model::Vector<int8_t, 64>;
using v16int16 = aie2_model::Vector<int16_t, 32>;
using v32int16 = aie2_model::Vector<int16_t, 64>;
using v8int32 = aie2_model::Vector<int32_t, 32>;
using v16int32 = aie2_model::Vector<int32_t, 64>;
using v16bfloat16 = aie2_model::Vector<uint16_t, 32>;
using v32bfloat16 = aie2_model::Vector<uint16_t, 64>;
using v16accfloat = aie2_model::Accumulator<float, 64>;
using v32acc32 = aie2_model::Accumulator<uint32_t, 128>;
using v16acc64 = aie2_model::Accumulator<uint64_t, 128>;

#define rnd_floor 0
#define rnd_ceil 1
#define rnd_sym_floor 2
#define rnd_sym_ceil 3
#define rnd_neg_inf 8
#define rnd_pos_inf 9
#define rnd_sym_zero 10
#define rnd_sym_inf 11
#define rnd_conv_even 12
#define rnd_conv_odd 13

#define T64_8x2_lo 6
#define T64_8x2_hi 7
#define T16_4x8 29
#define T8_8x8 35
#define T16_4x4 39

// The arguments after the opcode are its scalar operand and then its vectors.
#define UKRT_INTRINSIC(Result, signature, opcode, ...)                           \
  inline Result signature {                                                      \
    return aie2_model::execute<Result>(aie2_model::Opcode::opcode, __VA_ARGS__); \
  }

// clang-format off
UKRT_INTRINSIC(v16accfloat, broadcast_zero_to_v16accfloat(), kBroadcast, 0)
UKRT_INTRINSIC(v32acc32, broadcast_zero_to_v32acc32(), kBroadcast, 0)
UKRT_INTRINSIC(v16acc64, broadcast_zero_to_v16acc64(), kBroadcast, 0)
UKRT_INTRINSIC(v16int32, broadcast_s32(int value), kBroadcast, value)

UKRT_INTRINSIC(v64int8, concat(v32int8 low, v32int8 high), kConcat, 0, low, high)
UKRT_INTRINSIC(v8int32, extract_v8int32(v16int32 a, int half), kExtract, half, a)
UKRT_INTRINSIC(v64int8, set_v64int8(int half, v32int8 a), kSet, half, a)
UKRT_INTRINSIC(v32int16, set_v32int16(int half, v16int16 a), kSet, half, a)

UKRT_INTRINSIC(v64int8, shuffle(v64int8 a, v64int8 b, unsigned mode), kShuffle, static_cast<int>(mode), a, b)
UKRT_INTRINSIC(v64int8, shuffle(v64int8 a, unsigned mode), kShuffle, static_cast<int>(mode), a)
UKRT_INTRINSIC(v32int16, shuffle(v32int16 a, unsigned mode), kShuffle, static_cast<int>(mode), a)
UKRT_INTRINSIC(v32bfloat16, shuffle(v32bfloat16 a, unsigned mode), kShuffle, static_cast<int>(mode), a)

UKRT_INTRINSIC(v64int4, pack(v64int8 a), kPackNibbles, 0, a)
UKRT_INTRINSIC(v64int8, unpack(v64int4 a), kUnpackNibbles, 0, a)
UKRT_INTRINSIC(v16accfloat, ups_to_v16accfloat(v16bfloat16 a), kFromBf16, 0, a)
UKRT_INTRINSIC(v16bfloat16, to_v16bfloat16(v16accfloat a), kToBf16, 0, a)
UKRT_INTRINSIC(v16acc64, lups(v16int32 a, int shift), kFromS32, shift, a)
UKRT_INTRINSIC(v16int32, lsrs(v16acc64 a, int shift), kToS32, shift, a)

UKRT_INTRINSIC(v16accfloat, mac_4x8_8x4(v32bfloat16 a, v32bfloat16 b, v16accfloat c), kMacBf16, 0, a, b, c)
UKRT_INTRINSIC(v32acc32, mac_4x8_8x8(v64int8 a, v64int8 b, v32acc32 c), kMacS8, 0, a, b, c)
UKRT_INTRINSIC(v32acc32, mac_4x16_16x8(v64int8 a, v128int4 b, v32acc32 c), kMacS8S4, 0, a, b, c)
UKRT_INTRINSIC(v16acc64, mac_4x4_4x4(v32int16 a, v32int16 b, v16acc64 c), kMacS16, 0, a, b, c)
// clang-format on

inline unsigned get_rnd() { return aie2_model::get_mode(aie2_model::Mode::kRounding); }
inline unsigned get_sat() { return aie2_model::get_mode(aie2_model::Mode::kSaturation); }
inline void set_rnd(unsigned mode) { aie2_model::set_mode(aie2_model::Mode::kRounding, mode); }
inline void set_satmode(unsigned mode) {
  aie2_model::set_mode(aie2_model::Mode::kSaturation, mode);
}
inline void clr_sat() { set_satmode(0); }
inline void event_error() { aie2_model::raise_error(); }

// Peano takes these names too. They are here so that a clash with one of ours shows.
struct int8;
struct int16;
struct int32;
struct uint8;
struct uint16;
struct uint32;
struct bfloat16;
struct acc32;
struct addr_t;
void shift(), insert(), add(), sub(), neg(), max(), min();
#define restrict __restrict
#define property(x)
#define clobbers(...)
