#include "runtime/api/python/weights.h"

#include <nanobind/stl/string.h>

#include <algorithm>

#include "runtime/format/block_format.h"

namespace ukrt::python {
namespace {

using namespace nb::literals;

Weights pack(Weights weights, const ukrt_matrix_t& b) {
  ukrt_weights_t* made = nullptr;
  check_status(without_gil([&] {
    return ukrt_weights_create(weights.flags | IREE_UK_FLAG_LITERAL_STRIDES, b, weights.shape[0],
                               weights.shape[1], nullptr, &made);
  }));
  weights.packed.reset(made, ukrt_weights_destroy);
  return weights;
}

Weights pack_weights(nb::handle matrix, nb::handle a_dtype) {
  const Array b = Array::input(matrix, "b");
  b.require_rank(2, "b");
  const Dtype lhs = a_dtype.is_none() ? b.dtype : dtype_from(a_dtype, "a_dtype");
  if (b.dtype == Dtype::kU8 || b.dtype == Dtype::kS32)
    fail_type("b", "is " + describe(b.dtype) + ", but weights are floats, int8 or int16");
  const uint32_t flags = product_of(lhs, b.dtype, "a_dtype and b").flags;
  return pack({{b.size(0), b.size(1)}, flags, lhs, b.dtype, describe(b.dtype), b.size(0)},
              {b.data(), b.stride(0), b.stride(1)});
}

const BlockFormat* block_format_named(const std::string& name) {
  const auto* const found = std::ranges::find(kBlockFormats, name, &BlockFormat::name);
  return found != std::end(kBlockFormats) ? found : nullptr;
}

Weights repack_blocks(const Array& blocks, const BlockFormat& format) {
  if (blocks.dtype != Dtype::kU8)
    fail_type("blocks", "must be uint8, not " + describe(blocks.dtype));
  if (blocks.size(1) % format.gguf_bytes != 0) {
    fail_value("blocks", "has rows of " + std::to_string(blocks.size(1)) +
                             " bytes, which is not a whole number of " +
                             std::to_string(format.gguf_bytes) + "-byte " + format.name +
                             " blocks");
  }
  return pack(
      {{blocks.size(1) / format.gguf_bytes * format.groups() * IREE_UK_BLOCK_DEPTH, blocks.size(0)},
       UKRT_MATMUL_TYPE_GGUF(format.gguf_type),
       Dtype::kF32,
       Dtype::kU8,
       format.name,
       blocks.size(1)},
      {blocks.data(), blocks.stride(1), blocks.stride(0)});
}

// From a name, or a member of gguf's enum.
std::string lower_case_name(nb::handle format) {
  const nb::object name = nb::getattr(format, "name", format);
  if (!nb::isinstance<nb::str>(name))
    fail_type(
        "format",
        "must be a GGMLQuantizationType or its name, unless blocks is a tensor of gguf's reader");
  return nb::cast<std::string>(name.attr("lower")());
}

Weights from_ggml(nb::object data, nb::handle format, nb::handle expert) {
  const nb::object own_type = nb::getattr(data, "tensor_type", nb::none());
  const std::string name = lower_case_name(own_type.is_none() ? format : nb::handle(own_type));
  if (!own_type.is_none()) {
    if (!format.is_none() && lower_case_name(format) != name)
      fail_value("format", "is " + lower_case_name(format) + ", but the tensor is " + name);
    // The reader hands on the bytes of blocks as they are, and only its numbers show their order.
    if (name != "f32" && name != "f16" &&
        !nb::bool_(data.attr("shape").attr("dtype").attr("isnative")))
      fail_value("the tensor", "is from a big-endian file: convert it with gguf-convert-endian");
    data = data.attr("data");
  }
  const BlockFormat* const blocks = block_format_named(name);
  if (blocks == nullptr && name != "f32" && name != "f16" && name != "bf16") {
    std::string known = "f32, f16, bf16";
    for (const BlockFormat& row : kBlockFormats) known += std::string(", ") + row.name;
    fail_value("format", "must be one of " + known + ", not " + name + " (" +
                             nb::cast<std::string>(nb::cast(name).attr("upper")()) + ")");
  }
  if (!expert.is_none()) data = data[expert];
  const Array rows = Array::input(data, "blocks");
  if (rows.rank() == 3) fail_value("blocks", "has 3 dimensions: choose one matrix with expert=");
  rows.require_rank(2, "blocks");
  if (blocks != nullptr) return repack_blocks(rows, *blocks);
  const Dtype dtype = name == "f32" ? Dtype::kF32 : name == "f16" ? Dtype::kF16 : Dtype::kBf16;
  if (rows.dtype != dtype && rows.dtype != Dtype::kU8)
    fail_type("blocks", "is " + describe(rows.dtype) + ", but the format is " + name);
  const nb::object values = rows.dtype == dtype
                                ? rows.object
                                : Array::converted(rows.object, Dtype::kU8, "blocks")
                                      .object.attr("view")(describe(dtype));
  return pack_weights(values.attr("T"), nb::str("float32"));
}

// A pickle holds (version, format, a's dtype, N, elements in a column, bytes). The bytes are the N
// columns in turn, as little-endian elements or GGUF blocks, so that they load on any CPU.
constexpr int kPickleVersion = 1;

nb::tuple reduce(nb::handle self) {
  const auto& weights = nb::cast<const Weights&>(self);
  const Index columns = weights.shape[1];
  const nb::bytes values(
      nullptr, static_cast<size_t>(columns * weights.plain_depth * bytes_of(weights.dtype)));
  const ukrt_output_t to = {const_cast<char*>(values.c_str()), 1, weights.plain_depth};
  check_status(without_gil([&] { return ukrt_weights_unpack(weights.packed.get(), to); }));
  return nb::make_tuple(nb::module_::import_("copyreg").attr("__newobj__"),
                        nb::make_tuple(self.type()),
                        nb::make_tuple(kPickleVersion, weights.format, describe(weights.a_dtype),
                                       columns, weights.plain_depth, values));
}

Weights restore(const nb::tuple& state) {
  if (state.size() != 6 || !state[0].equal(nb::int_(kPickleVersion)))
    fail_value("the pickle", "is from a later release of ukrt, or is damaged");
  const auto format = nb::cast<std::string>(state[1]);
  const BlockFormat* const blocks = block_format_named(format);
  const nb::object columns = nb::module_::import_("numpy")
                                 .attr("frombuffer")(state[5], blocks != nullptr ? "uint8" : format)
                                 .attr("reshape")(state[3], state[4]);
  return blocks != nullptr ? repack_blocks(Array::input(columns, "blocks"), *blocks)
                           : pack_weights(columns.attr("T"), state[2]);
}

}  // namespace

void bind_weights(nb::module_& module) {
  nb::class_<Weights>(module, "Weights", "A K x N matrix, packed once for many calls of matmul.")
      .def(
          "__init__",
          [](Weights* self, nb::handle b, nb::handle a_dtype) {
            new (self) Weights(pack_weights(b, a_dtype));
          },
          "b"_a.none(), nb::kw_only(), "a_dtype"_a = nb::none())
      .def_static(
          "from_ggml", from_ggml, "blocks"_a.none(), "format"_a = nb::none(), nb::kw_only(),
          "expert"_a = nb::none(),
          "The K x N transpose of an N x K tensor of gguf's reader, or of its bytes and format.")
      .def_prop_ro("shape",
                   [](const Weights& self) { return nb::make_tuple(self.shape[0], self.shape[1]); })
      .def_ro("format", &Weights::format)
      .def_prop_ro("nbytes",
                   [](const Weights& self) { return ukrt_weights_size(self.packed.get()); })
      .def("__reduce__", reduce)
      .def("__setstate__",
           [](Weights* self, const nb::tuple& state) { new (self) Weights(restore(state)); })
      .def("__copy__", [](nb::object self) { return self; })
      .def("__deepcopy__", [](nb::object self, nb::handle /*memo*/) { return self; })
      .def("__repr__",
           [](const Weights& self) {
             return "<ukrt.Weights " + self.format + " " + describe(self.shape) + ">";
           })
      .def("__rmatmul__",
           [](nb::handle self, nb::handle a) {
             return nb::module_::import_("ukrt").attr("matmul")(a, self);
           })
      .attr("__module__") = "ukrt";                             // the name that pickles hold
  module.attr("Weights").attr("__array_ufunc__") = nb::none();  // so that NumPy's @ leaves it to us
}

}  // namespace ukrt::python
