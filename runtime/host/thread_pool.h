#pragma once

#include <stddef.h>

namespace ukrt {

// The default ukrt_parallel_for_t: one pthreadpool for the process, made on first use.
void run_on_pool(void* unused, void (*task)(void*, size_t), void* argument, size_t count);

}  // namespace ukrt
