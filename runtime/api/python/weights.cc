#include "runtime/api/python/weights.h"

#include <nanobind/stl/string.h>

#include <algorithm>
#include <cctype>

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

Weights repack_ggml(nb::handle object, std::string format) {
  std::ranges::transform(format, format.begin(), [](unsigned char c) { return std::tolower(c); });
  if (format != "q4_0" && format != "q8_0")
    fail_value("format", "must be 'q4_0' or 'q8_0', not '" + format + "'");
  const Array blocks = Array::input(object, "blocks");
  if (blocks.dtype != Dtype::kU8)
    fail_type("blocks", "must be uint8, not " + describe(blocks.dtype));
  blocks.require_rank(2, "blocks");
  const Index block_bytes = format == "q4_0" ? IREE_UK_BLOCK_BYTES_Q4 : IREE_UK_BLOCK_BYTES_Q8;
  if (blocks.size(1) % block_bytes != 0) {
    fail_value("blocks", "has rows of " + std::to_string(blocks.size(1)) +
                             " bytes, which is not a whole number of " +
                             std::to_string(block_bytes) + "-byte " + format + " blocks");
  }
  return pack({{blocks.size(1) / block_bytes * IREE_UK_BLOCK_DEPTH, blocks.size(0)},
               format == "q4_0" ? IREE_UK_FLAG_MMT4D_TYPE_Q8Q4F32 : IREE_UK_FLAG_MMT4D_TYPE_Q8Q8F32,
               Dtype::kF32,
               Dtype::kU8,
               format,
               blocks.size(1)},
              {blocks.data(), blocks.stride(1), blocks.stride(0)});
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
  const bool blocks = format.find('_') != std::string::npos;
  const nb::object columns = nb::module_::import_("numpy")
                                 .attr("frombuffer")(state[5], blocks ? "uint8" : format)
                                 .attr("reshape")(state[3], state[4]);
  return blocks ? repack_ggml(columns, format) : pack_weights(columns.attr("T"), state[2]);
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
      .def_static("from_ggml", repack_ggml, "blocks"_a.none(), "format"_a,
                  "The K x N transpose of an N x K tensor of GGUF 'q4_0' or 'q8_0' blocks.")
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
      .attr("__module__") = "ukrt";  // the name that pickles hold
}

}  // namespace ukrt::python
