// The threads that a whole matmul uses unless its caller brings their own.
#pragma once

#include "runtime/host/os.h"

namespace ukrt {

// How many threads a call that asks for `wanted`, or 0 for the default, can keep busy on `cores`.
Index usable_threads(Index wanted, Index cores);

// Offers `count` tasks to threads on the caller's own cores. Task 0 is the caller's, and must
// return only when no work is left to take: tasks that have not begun by then are dropped.
// `is_brief` if the work will be over before a sleeping thread can wake.
void run_on_pool(const Affinity& cores, void (*task)(void*, size_t), void* argument, Index count,
                 bool is_brief);

}  // namespace ukrt
