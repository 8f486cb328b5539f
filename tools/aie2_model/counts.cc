#include "tools/aie2_model/counts.h"

#include <algorithm>
#include <climits>
#include <vector>

namespace aie2_model {
namespace {

struct Instruction {
  Unit unit;
  int bytes;
  bool is_accumulator;
  int multiplies_before;
  int last_use;  // the place of the last instruction to read its result, or 0
};

struct Recording {
  std::vector<Instruction> instructions;
  int multiplies = 0;
  int reuse_distance = INT_MAX;
};

thread_local Recording* recording = nullptr;

// A result may take the register of an operand that dies with it.
int most_live(const std::vector<Instruction>& instructions, bool accumulators) {
  std::vector<int> freed(instructions.size() + 1);
  int live = 0;
  int most = 0;
  for (size_t place = 0; const Instruction& instruction : instructions) {
    live -= freed[++place];
    if (instruction.last_use == 0 || instruction.is_accumulator != accumulators) continue;
    const int registers = (instruction.bytes + 63) / 64;
    freed[static_cast<size_t>(instruction.last_use)] += registers;
    most = std::max(most, live += registers);
  }
  return most;
}

}  // namespace

int record(Unit unit, const Register& result, std::initializer_list<const Register*> operands) {
  if (recording == nullptr) return 0;
  std::vector<Instruction>& instructions = recording->instructions;
  instructions.push_back({unit, result.size, result.is_accumulator, recording->multiplies, 0});
  const int place = static_cast<int>(instructions.size());
  for (const Register* operand : operands) {
    if (operand == nullptr || operand->source == 0) continue;
    Instruction& source = instructions.at(static_cast<size_t>(operand->source - 1));
    source.last_use = place;
    if (unit == Unit::kConvert && source.unit == Unit::kOperandLoad)
      source.unit = Unit::kAccumulatorLoad;
    if (unit == Unit::kMultiply && source.unit == Unit::kMultiply) {
      recording->reuse_distance =
          std::min(recording->reuse_distance, recording->multiplies - source.multiplies_before);
    }
  }
  if (unit == Unit::kMultiply) ++recording->multiplies;
  return place;
}

Counts count(const std::function<void()>& work) {
  Recording recorded;
  struct Scope {
    explicit Scope(Recording* into) { recording = into; }
    ~Scope() { recording = nullptr; }
  } const scope(&recorded);
  work();
  const auto total = [&](Unit unit, bool in_accesses) {
    int sum = 0;
    for (const Instruction& instruction : recorded.instructions) {
      if (instruction.unit != unit || (instruction.last_use == 0 && unit != Unit::kStore)) continue;
      sum += in_accesses ? instruction.bytes / 32 : 1;
    }
    return sum;
  };
  return {.operand_loads = total(Unit::kOperandLoad, true),
          .accumulator_loads = total(Unit::kAccumulatorLoad, true),
          .stores = total(Unit::kStore, true),
          .multiplies = total(Unit::kMultiply, false),
          .shuffles = total(Unit::kShuffle, false),
          .conversions = total(Unit::kConvert, false),
          .vector_registers = most_live(recorded.instructions, false),
          .accumulator_registers = most_live(recorded.instructions, true),
          .reuse_distance = recorded.reuse_distance};
}

}  // namespace aie2_model
