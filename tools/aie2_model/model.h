// The host model of an AIE2 core: its registers, its memory accesses and its two modes.
#pragma once

#include "opcode.h"

#define UKRT_AIE2_MODEL 1
#define UKRT_MIN_TRIPS(literal, count) aie2_model::check_loop_hint(literal, count);

#pragma GCC visibility push(default)
namespace aie2_model {

struct Register {
  uint8_t bytes[128];
  int size;
  bool is_accumulator;
  int source;  // the place, from 1, of the recorded instruction that wrote it, or 0
};

// Each takes a result whose size and kind are set.
void load(const void* from, Register& result);
void run(Opcode opcode, int scalar, Register& result, const Register* a = nullptr,
         const Register* b = nullptr, const Register* c = nullptr);
void store(void* to, const Register& value);
// Each thread is a core of its own, which starts with floor rounding and no saturation.
unsigned get_mode(Mode mode);
void set_mode(Mode mode, unsigned value);
void check_loop_hint(intptr_t promised, intptr_t count);

}  // namespace aie2_model
#pragma GCC visibility pop

namespace aie2_model {

template <class Lane, int Bytes, bool IsAccumulator = false>
struct Vector {
  Vector() = default;
  // A cast between vectors of one size keeps the bits.
  template <class OtherLane>
  explicit Vector(const Vector<OtherLane, Bytes>& other) : contents(other.contents) {}

  Register contents = {{}, Bytes, IsAccumulator, 0};
};

template <class Lane, int Bytes>
using Accumulator = Vector<Lane, Bytes, true>;

// A core that raises its error event for ever would hang the host, so the model ends the process.
inline void raise_error() { __builtin_trap(); }

template <class Result, class... Operands>
Result execute(Opcode opcode, int scalar, const Operands&... operands) {
  Result result;
  run(opcode, scalar, result.contents, &operands.contents...);
  return result;
}

}  // namespace aie2_model

// On the device these two are plain pointer accesses (arch/aie2/target.h).
template <class V>
V load_vector(const void* from) {
  V result;
  aie2_model::load(from, result.contents);
  return result;
}

template <class V>
void store_vector(void* to, const V& value) {
  aie2_model::store(to, value.contents);
}
