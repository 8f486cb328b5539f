// Calls that may give up the GIL.
//
// Python ends a daemon thread that asks for the GIL during shutdown with pthread_exit, which cannot
// unwind through nanobind and aborts the process. These put the thread to sleep for good instead,
// as Python itself does from 3.14 on.
#pragma once

#include <Python.h>

#include <chrono>
#include <thread>

namespace ukrt::python {

// `call` is one call of a C function, and throws nothing.
template <class Call>
auto guarded(Call call) {
  struct Guard {
    bool returned = false;
    ~Guard() {
      while (!returned) std::this_thread::sleep_for(std::chrono::hours(1));
    }
  } guard;
  const auto result = call();
  guard.returned = true;
  return result;
}

template <class Call>
int without_gil(Call call) {
  PyThreadState* const state = PyEval_SaveThread();
  const int status = call();
  return guarded([&] { return PyEval_RestoreThread(state), status; });
}

}  // namespace ukrt::python
