#include "runtime/host/thread_pool.h"

#include <pthread.h>
#include <pthreadpool.h>

#include <atomic>

#include "runtime/host/cpu.h"

namespace ukrt {
namespace {

pthreadpool_t pool;
std::atomic<bool> in_use;
pthread_once_t fork_handler_once = PTHREAD_ONCE_INIT;

// pthreadpool orders its tasks after the call and before the return, but ThreadSanitizer cannot see
// into an installed copy of it. These two say the same, and do not order tasks among themselves.
std::atomic<unsigned> calls, finished_tasks;

struct Tasks {
  void (*task)(void*, size_t);
  void* argument;
};

void run_task(void* tasks, size_t index) {
  static_cast<void>(calls.load(std::memory_order_acquire));
  static_cast<Tasks*>(tasks)->task(static_cast<Tasks*>(tasks)->argument, index);
  finished_tasks.fetch_add(1, std::memory_order_release);
}

// A child has none of the pool's threads, so it cannot even destroy it.
void forget_pool() {
  pool = nullptr;
  in_use.store(false);
}

// The threads must be gone before dlclose unmaps their code.
__attribute__((destructor)) void destroy_pool() {
  if (!in_use.exchange(true, std::memory_order_acquire)) pthreadpool_destroy(pool);
}

}  // namespace

void run_on_pool(void* /*unused*/, void (*task)(void*, size_t), void* argument, size_t count) {
  pthread_once(&fork_handler_once, [] { pthread_atfork(nullptr, nullptr, forget_pool); });
  // A second caller works alone, since the other cores are busy anyway. A null pool does that.
  const bool has_pool = !in_use.exchange(true, std::memory_order_acquire);
  if (has_pool && pool == nullptr) pool = pthreadpool_create(static_cast<size_t>(machine().cores));
  Tasks tasks = {task, argument};
  calls.fetch_add(1, std::memory_order_release);
  pthreadpool_parallelize_1d(has_pool ? pool : nullptr, run_task, &tasks, count, 0);
  static_cast<void>(finished_tasks.load(std::memory_order_acquire));
  if (has_pool) in_use.store(false, std::memory_order_release);
}

}  // namespace ukrt
