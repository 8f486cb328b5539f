#define UKRT_IMPORTS_NUMPY
#include "runtime/api/python/arrays.h"

NB_MODULE(_native, module) {
  using namespace ukrt::python;
  if (PyArray_ImportNumPyAPI() != 0) throw nb::python_error();
  nb::set_leak_warnings(false);  // a daemon thread keeps its objects at exit
  import_dtypes();
  bind_weights(module);
  bind_matmul(module);
  bind_ukernels(module);
}
