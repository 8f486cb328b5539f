// Records the vector instructions that this thread runs, and counts them.
#pragma once

#include <functional>

#include "tools/aie2_model/model.h"

namespace aie2_model {

// An instruction whose result is never used does not count, since a compiler would drop it.
struct Counts {
  // Accesses of 256 bits. A load that feeds an accumulator is not an operand's.
  int operand_loads, accumulator_loads, stores;
  int multiplies;
  int shuffles;     // packing and unpacking nibbles included
  int conversions;  // to and from accumulators, and broadcasts
  // The most that are live at once in program order, in registers of 512 bits.
  int vector_registers, accumulator_registers;
  // The fewest multiplies from one to the next that needs its sum.
  int reuse_distance;
};

__attribute__((visibility("default"))) Counts count(const std::function<void()>& work);

// For the model itself.
enum class Unit : uint8_t {
  kNone,
  kOperandLoad,
  kAccumulatorLoad,
  kStore,
  kMultiply,
  kShuffle,
  kConvert
};
// Returns the instruction's place, from 1, or 0 if nothing is being counted.
int record(Unit unit, const Register& result, std::initializer_list<const Register*> operands);

}  // namespace aie2_model
