#include "runtime/api/python/epilogue.h"

#include <nanobind/stl/vector.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

namespace ukrt::python {
namespace {

using enum Dtype;

void set_clamp(nb::handle clamp, ukrt_matmul_params_t& p) {
  p.flags |= UKRT_MATMUL_FLAG_CLAMP;
  p.clamp_low = -HUGE_VAL;
  p.clamp_high = HUGE_VAL;
  const auto read = [&](int i, double& bound) {
    return clamp[i].is_none() || nb::try_cast(clamp[i], bound);
  };
  if (PySequence_Check(clamp.ptr()) == 0 || nb::len(clamp) != 2 || !read(0, p.clamp_low) ||
      !read(1, p.clamp_high)) {
    fail_type("clamp", "must be (low, high), each a number or None");
  }
  // C takes two zeros for bounds that were forgotten. This rounds to zero in every output type.
  if (p.clamp_low == 0 && p.clamp_high == 0) p.clamp_high = std::numeric_limits<double>::min();
}

uint32_t activation_named(nb::handle name) {
  uint32_t activation = UKRT_ACTIVATION_RELU;
  if (nb::isinstance<nb::str>(name)) {
    const nb::object lower = name.attr("lower")();
    for (const char* known : {"relu", "gelu", "gelu_tanh", "silu"}) {
      if (PyUnicode_CompareWithASCIIString(lower.ptr(), known) == 0) return activation;
      ++activation;
    }
  }
  fail_value("activation", std::string("must be 'relu', 'gelu', 'gelu_tanh' or 'silu', not ") +
                               nb::repr(name).c_str());
}

template <class T>
T one_value(nb::handle object, Dtype dtype, const char* name) {
  const Array array = Array::converted(object, dtype, name);
  if (PyArray_SIZE(array.raw()) != 1)
    fail_value(name, "must be one number, but has shape " + describe(array.shape()));
  return *reinterpret_cast<const T*>(array.data());
}

}  // namespace

Epilogue::Epilogue(const EpilogueArguments& given, Shape batch, Dtype own_out,
                   std::optional<Dtype> wanted, ukrt_matmul_params_t& p)
    : out(own_out), p_(p), batch_(batch), integer_sums_(own_out == kS32) {
  const auto add = [&](nb::handle object, Dtype dtype, const char* name, Along along,
                       ukrt_values_t& to) {
    if (object.is_none()) return;
    if (dtype == kS32 && !integer_sums_) fail_type(name, "is for integer inputs only");
    add_term(Array::converted(object, dtype, name), name, along, to);
  };
  add(given.a_zero_point, kS32, "a_zero_point", Along::kRows, fields_.a_zero_point);
  add(given.b_zero_point, kS32, "b_zero_point", Along::kColumns, fields_.b_zero_point);
  add(given.row_scale, kF32, "row_scale", Along::kRows, fields_.row_scale);
  add(given.scale, kF32, "scale", Along::kColumns, fields_.scale);
  if (!given.activation.is_none()) fields_.activation = activation_named(given.activation);
  if (!given.clamp.is_none()) set_clamp(given.clamp, p);
  const bool in_floats = !integer_sums_ || !given.scale.is_none() || !given.row_scale.is_none() ||
                         !given.out_scale.is_none() || fields_.activation > UKRT_ACTIVATION_RELU;
  set_output(given, in_floats, wanted);
  if (!given.bias.is_none()) add_bias(given.bias, in_floats || out != kS32);
  // Without one, a small product takes the quickest way.
  if (array_count_ > (p.bias != nullptr ? 1U : 0U) || fields_.activation != 0 || out != own_out ||
      fields_.out_scale != 0)
    p.epilogue = &fields_;
}

void Epilogue::set_output(const EpilogueArguments& given, bool in_floats,
                          std::optional<Dtype> wanted) {
  const bool quantises = !given.out_scale.is_none() || !given.out_zero_point.is_none();
  // As in ONNX, the zero point's own dtype can say what the output is.
  if (!wanted && nb::hasattr(given.out_zero_point, "dtype")) {
    const nb::object dtype = given.out_zero_point.attr("dtype");
    if (dtype.attr("itemsize").equal(nb::int_(1))) wanted = dtype_from(dtype, "out_zero_point");
  }
  const Dtype own_out = out;
  out = wanted.value_or(in_floats ? kF32 : kS32);
  const bool has_bytes = out == kS8 || out == kU8;
  const bool rounds = has_bytes || (out == kS32 && in_floats);
  const char* const name = given.out_dtype.is_none() ? "out" : "out_dtype";
  if (out == kS16) fail_type(name, "is int16, which is not one of matmul's outputs");
  if (rounds && !integer_sums_ && !quantises && given.out_dtype.is_none())
    fail_type("out", "is " + describe(out) + ", but the sums are floats: pass out_dtype to round");
  if (rounds && (p_.flags & IREE_UK_FLAG_MMT4D_ACCUMULATE) != 0)
    fail_value("accumulate", "cannot add to an output that is rounded to " + describe(out));
  if (!given.out_scale.is_none()) {
    fields_.out_scale = one_value<float>(given.out_scale, kF32, "out_scale");
    if (!rounds) fail_type("out_scale", "needs an out_dtype of int8, uint8 or int32");
    if (!(fields_.out_scale > 0 && std::isfinite(fields_.out_scale)))
      fail_value("out_scale", "must be positive and finite");
  }
  if (!given.out_zero_point.is_none()) {
    if (!has_bytes) fail_type("out_zero_point", "needs an out_dtype of int8 or uint8");
    fields_.out_zero_point = one_value<int32_t>(given.out_zero_point, kS32, "out_zero_point");
    if (static_cast<uint32_t>(fields_.out_zero_point) + (out == kS8 ? 128 : 0) > UINT8_MAX)
      fail_value("out_zero_point", "is out of range for " + describe(out));
  }
  // In the order of Dtype.
  constexpr uint32_t kOutTypes[] = {UKRT_OUT_F32, UKRT_OUT_F16, UKRT_OUT_BF16, UKRT_OUT_S32, 0,
                                    UKRT_OUT_S8,  UKRT_OUT_U8};
  if (out != own_out) fields_.out_type = kOutTypes[static_cast<size_t>(out)];
}

void Epilogue::add_bias(nb::handle bias, bool in_floats) {
  Array values = integer_sums_ && in_floats
                     ? Array::numbers(bias, "bias")
                     : Array::converted(bias, integer_sums_ ? kS32 : kF32, "bias");
  if (values.rank() == 1 && values.size(0) == p_.n && (values.dtype == kS32) == integer_sums_) {
    p_.bias = values.data();
    arrays[array_count_++] = std::move(values);
  } else if (values.dtype == kF32) {
    add_term(std::move(values), "bias", Along::kColumns, fields_.float_bias);
  } else {
    fail_value("bias", "has shape " + describe(values.shape()) +
                           ", but needs one value for each column: " + describe({&p_.n, 1}));
  }
}

// The values are one number, a vector, or an array that broadcasts against the result and is the
// same all along each row, or each column. For rows it may also leave out that last dimension.
void Epilogue::add_term(Array values, const char* name, Along along, ukrt_values_t& to) {
  const bool rows = along == Along::kRows;
  const Index size = rows ? p_.m : p_.n;
  const Index count = PyArray_SIZE(values.raw());
  if (count != 1 && !(values.rank() == 1 && count == size)) {
    std::vector<Index> sizes(values.shape().begin(), values.shape().end());
    std::vector<Index> whole(batch_.begin(), batch_.end());
    whole.push_back(size);
    bool fits = true;
    if (sizes.size() >= 2 && !(rows && sizes == whole)) {
      const auto across = sizes.end() - (rows ? 1 : 2);
      fits = *across == 1;
      sizes.erase(across);
    }
    if (!fits || sizes.size() > whole.size() ||
        !std::equal(sizes.rbegin(), sizes.rend(), whole.rbegin(),
                    [](Index own, Index wanted) { return own == 1 || own == wanted; })) {
      fail_value(name, "has shape " + describe(values.shape()) + ", but needs one value for each " +
                           (rows ? "row: " : "column: ") + describe({&size, 1}));
    }
    if (count != size || sizes.back() != size) {
      const Array spread = Array::empty(whole, values.dtype);
      spread.object[nb::ellipsis()] = values.object.attr("reshape")(sizes);
      values = spread;
      per_item_[per_item_count_++] = {&to, values.data(), size};
    }
  }
  to = {values.data(), count};
  arrays[array_count_++] = std::move(values);
}

void Epilogue::take_items(Index count) {
  for (PerItem& term : std::span(per_item_, per_item_count_)) {
    *term.field = {term.next, count * term.size};
    term.next += 4 * count * term.size;
  }
}

}  // namespace ukrt::python
