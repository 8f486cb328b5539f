// Python's arrays and tensors as strided memory. NumPy's C API is used directly, since it takes a
// tenth of the time of the buffer protocol and knows ml_dtypes' bfloat16.
#pragma once

#include <nanobind/nanobind.h>

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL ukrt_numpy_api
#ifndef UKRT_IMPORTS_NUMPY
#define NO_IMPORT_ARRAY
#endif
#include <numpy/arrayobject.h>

#include <initializer_list>
#include <optional>
#include <span>
#include <string>

#include "runtime/api/python/gil.h"
#include "ukrt/matmul.h"

namespace ukrt::python {

namespace nb = nanobind;
using Index = iree_uk_index_t;
using Shape = std::span<const Index>;

// The dtypes that ukrt takes.
enum class Dtype : uint8_t { kF32, kF16, kBf16, kS32, kS16, kS8, kU8 };

constexpr int log2_bytes_of(Dtype dtype) {
  if (dtype == Dtype::kF32 || dtype == Dtype::kS32) return 2;
  return dtype == Dtype::kS8 || dtype == Dtype::kU8 ? 0 : 1;
}
constexpr Index bytes_of(Dtype dtype) { return Index{1} << log2_bytes_of(dtype); }

void import_dtypes();
Dtype dtype_from(nb::handle dtype_like, const char* name);
std::string describe(Dtype dtype);
std::string describe(Shape shape);

[[noreturn]] void fail_type(const char* name, const std::string& why);
[[noreturn]] void fail_value(const char* name, const std::string& why);
// Raises the exception that suits a status other than 0.
void check_status(int status);

// A NumPy array whose elements are aligned and in native byte order.
class Array {
 public:
  // A view of an array or DLPack tensor, or a copy if it is misaligned or byte-swapped.
  static Array input(nb::handle object, const char* name);
  // A contiguous array of anything whose kind of number `dtype` can hold.
  static Array converted(nb::handle object, Dtype dtype, const char* name);
  // The same, but integers become int32 and all else float32.
  static Array numbers(nb::handle object, const char* name);
  static Array empty(Shape shape, Dtype dtype);

  [[nodiscard]] PyArrayObject* raw() const {
    return reinterpret_cast<PyArrayObject*>(object.ptr());
  }
  [[nodiscard]] char* data() const { return PyArray_BYTES(raw()); }
  [[nodiscard]] int rank() const { return PyArray_NDIM(raw()); }
  [[nodiscard]] Shape shape() const { return {PyArray_DIMS(raw()), static_cast<size_t>(rank())}; }
  [[nodiscard]] Index size(int d) const { return PyArray_DIM(raw(), d); }
  [[nodiscard]] Index element_bytes() const { return bytes_of(dtype); }
  // In elements.
  [[nodiscard]] Index stride(int d) const {
    return PyArray_STRIDE(raw(), d) >> log2_bytes_of(dtype);
  }
  void require_rank(int wanted, const char* name) const;

  nb::object object;
  Dtype dtype;
};

// Where a result goes: a new array, or the caller's `out`. If that shares memory with an input or
// is not in native form, the result is made elsewhere and copied there by finish().
class Output {
 public:
  // `out` may be None.
  explicit Output(nb::handle out);

  [[nodiscard]] bool given() const { return !out_.is_none(); }
  [[nodiscard]] Dtype given_dtype() const { return view_.dtype; }
  // What `out_dtype` says, or else `out`.
  [[nodiscard]] std::optional<Dtype> wanted(nb::handle out_dtype) const {
    if (!out_dtype.is_none()) return dtype_from(out_dtype, "out_dtype");
    return given() ? std::optional(view_.dtype) : std::nullopt;
  }
  [[nodiscard]] Shape given_shape() const { return view_.shape(); }
  const Array& open(Shape shape, Dtype dtype, std::initializer_list<const Array*> inputs,
                    bool keep_values = false);
  // Tells PyTorch that its tensor has changed.
  nb::object finish();

 private:
  nb::handle out_;
  Array view_ = {}, target_ = {};
};

// The mmt4d type for these dtypes whose output is `wanted`, or else the one with 32 bits.
struct Product {
  uint32_t flags;
  Dtype out;
};
Product product_of(Dtype lhs, Dtype rhs, const char* names, std::optional<Dtype> wanted = {});

void bind_weights(nb::module_& module);
void bind_matmul(nb::module_& module);
void bind_ukernels(nb::module_& module);

}  // namespace ukrt::python
