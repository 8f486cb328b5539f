// Counting up from a's first byte and down from b's last, the two meet if the strides of both can
// add up to the distance between those bytes. This searches for such a sum, largest stride first.
// Ordinary layouts leave one or two choices for each stride.
#include "runtime/check/overlap.h"

namespace ukrt {
namespace {

// About a millisecond.
constexpr int kMostTries = 1 << 17;

using Step = Footprint::Step;

// `reach` is the most that the steps from `step` on can add up to. The last has a stride of 0.
bool can_add_up(const Step* step, uintptr_t reach, uintptr_t target, int& tries) {
  if (step->stride == 0) return target == 0;
  reach -= step->stride * step->most;
  const uintptr_t fits = target / step->stride;
  uintptr_t rest = target - (fits < step->most ? fits : step->most) * step->stride;
  for (; rest <= reach && rest <= target && ++tries < kMostTries; rest += step->stride) {
    if (can_add_up(step + 1, reach, rest, tries)) return true;
  }
  return false;
}

}  // namespace

bool find_shared_byte(const Footprint& a, const Footprint& b) {
  Step steps[10] = {{1, a.run + b.run - 2}};
  for (int i = 0; i < 8; ++i) {
    Step step = (i < 4 ? a : b).steps[i % 4];
    for (Step* place = steps; step.stride != 0; ++place) {
      if (step.stride > place->stride) {
        exchange(step, *place);
      } else if (step.stride == place->stride) {
        place->most += step.most;
        break;
      }
    }
  }
  int tries = 0;
  return can_add_up(steps, (a.last - a.first) + (b.last - b.first), b.last - a.first, tries);
}

}  // namespace ukrt
