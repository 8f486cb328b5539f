#define UKRT_IMPORTS_NUMPY
#include "runtime/bindings/python/arrays.h"

NB_MODULE(_native, module) {
  using namespace ukrt::python;
  if (PyArray_ImportNumPyAPI() != 0) throw nb::python_error();
  import_dtypes();
  bind_matmul(module);
  bind_ukernels(module);
}
