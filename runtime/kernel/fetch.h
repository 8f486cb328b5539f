// Brings the next strip's operands into L2 while this one is multiplied. Hardware prefetchers
// start on a stream only after it has missed, and a block cannot wait for memory.
#pragma once

#include "runtime/base.h"

namespace ukrt {

// `runs` runs of `bytes` bytes that begin `stride` apart.
struct Runs {
  const Byte* first;
  Index runs, stride, bytes;
};

struct FetchQueue {
  Runs* next;
  Runs* end;
  Index done;  // bytes of the current run
};

namespace {

// A block takes one turn for each kStepsPerFetch steps. That is several times the rate needed, and
// few enough lines at once that they never fill the core's queue of misses.
constexpr Index kStepsPerFetch = 8;
constexpr Index kBytesPerFetch = 4 * kCacheLine;

// False if there was nothing left.
UKRT_INLINE bool fetch_some(FetchQueue& queue) {
  if (queue.next == queue.end) return false;
  Runs& runs = *queue.next;
  const Byte* const at = runs.first + queue.done;
  UKRT_UNROLL
  for (Index line = 0; line < kBytesPerFetch; line += kCacheLine) __builtin_prefetch(at + line);
  queue.done += kBytesPerFetch;
  if (queue.done < runs.bytes) return true;
  queue.done = 0;
  if (--runs.runs > 0)
    runs.first += runs.stride;
  else
    ++queue.next;
  return true;
}

}  // namespace
}  // namespace ukrt
