// riscv32 with 512-bit vectors as a stand-in for AIE2, to check types and measure stack and code.
// Vectors stay in registers and each intrinsic is one instruction, which computes nothing.
#pragma once

#include "opcode.h"

#define __AIE2__ 1
// Only Peano knows the pragma.
#define UKRT_MIN_TRIPS(literal, count)

namespace aie2_model {

template <class Lane, int Bytes>
using Vector [[gnu::vector_size(Bytes), gnu::aligned(32)]] = Lane;
template <class Lane, int Bytes>
using Accumulator = Vector<Lane, Bytes>;

#ifdef UKRT_AIE2_AS_CALLS
// Each intrinsic is a call instead, so that the IR holds nothing of riscv's.
template <class Result, class... Operands>
Result execute(Opcode opcode, int scalar, Operands... operands);
unsigned get_mode(Mode mode);
void set_mode(Mode mode, unsigned value);
void raise_error();
#else
// Inline assembly takes only riscv's own vector types.
__rvv_int8mf2_t register_for(Vector<int8_t, 32>);
__rvv_int8m1_t register_for(Vector<int8_t, 64>);
__rvv_int8m2_t register_for(Vector<int8_t, 128>);
template <class V>
using BytesOf = Vector<int8_t, sizeof(V)>;
template <class V>
using RegisterOf = decltype(register_for(BytesOf<V>{}));

template <class V>
[[gnu::always_inline]] inline void use(V operand) {
  const RegisterOf<V> held = (BytesOf<V>)operand;
  __asm__ volatile("" : : "vr"(held));
}

template <class Result, class... Operands>
[[gnu::always_inline]] inline Result execute(Opcode /*opcode*/, int scalar, Operands... operands) {
  (use(operands), ...);
  RegisterOf<Result> held;
  __asm__ volatile("nop" : "=vr"(held) : "ri"(scalar));
  const BytesOf<Result> bytes = held;
  return (Result)bytes;
}

inline unsigned get_mode(Mode /*mode*/) {
  unsigned value = 0;
  __asm__ volatile("nop" : "=r"(value));
  return value;
}

inline void set_mode(Mode /*mode*/, unsigned value) { __asm__ volatile("nop" : : "r"(value)); }

inline void raise_error() { __asm__ volatile("unimp"); }
#endif

}  // namespace aie2_model
