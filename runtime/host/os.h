// What the hosted library asks of the operating system.
#pragma once

#include <pthread.h>

#include "runtime/gemm/tuning.h"

namespace ukrt {

// Linux says these two in files, which tests put under another `root`. A cache is 0 if unknown.
Caches find_caches(const char* root = "");
// The CPU time that this process's containers allow it, in whole cores; or 0 if there is no limit.
Index find_cpu_quota(const char* root = "");

// The cores that a thread may run on.
struct Affinity {
  uint64_t mask[16];
  Index cores;
};
Affinity own_affinity();
void set_affinity(pthread_t thread, const Affinity& affinity);
Index online_cores();

// The thread takes only the signals that its own faults raise. False if it cannot start.
bool start_thread(pthread_t& thread, void* (*body)(void*), void* argument);
int64_t nanoseconds_now();

// Begins at a cache line, and is released with std::free. Null if there is no memory.
void* allocate_long_lived(size_t bytes);

}  // namespace ukrt
