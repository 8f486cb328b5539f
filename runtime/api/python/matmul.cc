// ukrt.matmul.
#include <algorithm>

#include "runtime/api/python/batches.h"
#include "runtime/api/python/epilogue.h"
#include "runtime/api/python/weights.h"

namespace ukrt::python {
namespace {

using namespace nb::literals;

Product product_with(const Array& a, const Weights& weights, std::optional<Dtype> wanted) {
  if (!weights.is_block_scaled()) return product_of(a.dtype, weights.dtype, "a and b", wanted);
  if (a.dtype != Dtype::kF32 && a.dtype != Dtype::kBf16) {
    fail_type("a", "must be float32 or bfloat16 for " + weights.format + " weights, not " +
                       describe(a.dtype));
  }
  return {weights.flags | (a.dtype == Dtype::kBf16 ? UKRT_MATMUL_FLAG_A_IS_BF16 : 0), Dtype::kF32};
}

int32_t thread_count(nb::handle threads) {
  int32_t count = 0;
  if (!threads.is_none() && (!nb::try_cast(threads, count) || count < 1))
    fail_value("threads", "must be a positive integer or None");
  return count;
}

nb::object matmul(nb::handle a_object, nb::handle b_object, const EpilogueArguments& arguments,
                  bool accumulate, nb::handle out_object, nb::handle threads) {
  const Array a = Array::input(a_object, "a");
  const bool packed = !PyArray_Check(b_object.ptr()) && nb::isinstance<Weights>(b_object);
  const Weights* const weights = packed ? nb::cast<const Weights*>(b_object) : nullptr;
  const Array b = packed ? Array{} : Array::input(b_object, "b");
  const Shape b_shape = packed ? Shape(weights->shape) : b.shape();
  const int a_rank = a.rank();
  const int b_rank = static_cast<int>(b_shape.size());
  if (a_rank == 0 || b_rank == 0)
    fail_value(a_rank == 0 ? "a" : "b", "must have at least one dimension");
  const auto fail_shapes = [&](const char* why) {
    fail_value("a", "has shape " + describe(a.shape()) + " and b has shape " + describe(b_shape) +
                        ", whose " + why);
  };
  Output output(out_object);
  if (accumulate && !output.given()) fail_value("accumulate", "needs an out to add to");
  const std::optional<Dtype> wanted = output.wanted(arguments.out_dtype);
  const Product product =
      packed ? product_with(a, *weights, wanted) : product_of(a.dtype, b.dtype, "a and b", wanted);

  // As in NumPy, a vector is a matrix of one row on the left and of one column on the right.
  ukrt_matmul_params_t p = {};
  p.m = a_rank > 1 ? a.size(a_rank - 2) : 1;
  p.k = a.size(a_rank - 1);
  p.n = b_rank > 1 ? b_shape.back() : 1;
  const int b_depth = std::max(b_rank - 2, 0);
  if (b_shape[static_cast<size_t>(b_depth)] != p.k) fail_shapes("inner dimensions differ");
  const int batch_rank = std::max(a_rank - 2, b_depth);
  const auto batch_size = [&](Shape shape, int d) {
    d += static_cast<int>(shape.size()) - 2 - batch_rank;
    return d < 0 ? 1 : shape[static_cast<size_t>(d)];
  };
  Index shape[NPY_MAXDIMS];
  size_t rank = 0;
  for (int d = 0; d < batch_rank; ++d) {
    const Index of_a = batch_size(a.shape(), d);
    const Index of_b = batch_size(b_shape, d);
    if (of_a != of_b && of_a != 1 && of_b != 1) fail_shapes("leading dimensions do not broadcast");
    shape[rank++] = of_a == 1 ? of_b : of_a;
  }
  if (a_rank > 1) shape[rank++] = p.m;
  if (b_rank > 1) shape[rank++] = p.n;

  p.flags = product.flags | IREE_UK_FLAG_LITERAL_STRIDES |
            (accumulate ? IREE_UK_FLAG_MMT4D_ACCUMULATE : 0);
  p.threads = thread_count(threads);
  Epilogue epilogue(arguments, {shape, static_cast<size_t>(batch_rank)}, product.out, wanted, p);
  const auto& terms = epilogue.arrays;
  const Array& out =
      output.open({shape, rank}, epilogue.out,
                  {&a, &b, &terms[0], &terms[1], &terms[2], &terms[3], &terms[4]}, accumulate);
  p.a = {nullptr, a_rank > 1 ? a.stride(a_rank - 2) : 0, a.stride(a_rank - 1)};
  p.out = {nullptr, a_rank > 1 ? out.stride(batch_rank) : 0,
           b_rank > 1 ? out.stride(out.rank() - 1) : 1};
  if (packed)
    p.weights = weights->packed.get();
  else
    p.b = {nullptr, b.stride(b_depth), b_rank > 1 ? b.stride(b_rank - 1) : 1};

  Batches batches;
  const auto batch_stride = [&](const Array& array, Shape sizes, int d) {
    return batch_size(sizes, d) == 1 ? 0 : array.stride(d + array.rank() - 2 - batch_rank);
  };
  for (int d = 0; d < batch_rank; ++d)
    batches.add(shape[d],
                {batch_stride(a, a.shape(), d), batch_stride(b, b_shape, d), out.stride(d)});
  if (!epilogue.varies_by_item()) batches.move_shared_b_last();
  const auto take_last = [&] {
    const auto [count, strides] = batches.take_last();
    return ukrt_batch_t{count, strides[0], strides[1], strides[2]};
  };
  const ukrt_batch_t inner = take_last();
  const ukrt_batch_t outer = take_last();
  const char* const a_data = a.data();
  const char* const b_data = packed ? nullptr : b.data();
  char* const out_data = out.data();
  check_status(without_gil([&] {
    return batches.for_each([&](const Batches::Offsets& at) {
      p.a.data = a_data + at[0] * a.element_bytes();
      p.b.data = b_data + at[1] * b.element_bytes();
      p.out.data = out_data + at[2] * out.element_bytes();
      epilogue.take_items(outer.count * inner.count);
      return ukrt_matmul_batch2d(&p, outer, inner);
    });
  }));
  nb::object result = output.finish();
  return rank == 0 && !output.given() ? result[nb::tuple()] : result;
}

}  // namespace

void bind_matmul(nb::module_& module) {
  using Any = nb::handle;
  module.def(
      "matmul",
      [](Any a, Any b, Any bias, Any scale, Any row_scale, Any a_zero_point, Any b_zero_point,
         Any activation, Any clamp, Any out_scale, Any out_zero_point, bool accumulate, Any out,
         Any out_dtype, Any threads) {
        return matmul(a, b,
                      {bias, scale, row_scale, a_zero_point, b_zero_point, activation, clamp,
                       out_scale, out_zero_point, out_dtype},
                      accumulate, out, threads);
      },
      "a"_a.none(), "b"_a.none(), nb::kw_only(), "bias"_a = nb::none(), "scale"_a = nb::none(),
      "row_scale"_a = nb::none(), "a_zero_point"_a = nb::none(), "b_zero_point"_a = nb::none(),
      "activation"_a = nb::none(), "clamp"_a = nb::none(), "out_scale"_a = nb::none(),
      "out_zero_point"_a = nb::none(), "accumulate"_a = false, "out"_a = nb::none(),
      "out_dtype"_a = nb::none(), "threads"_a = nb::none(),
      "clamp(activation((a - a_zero_point) @ (b - b_zero_point) * scale * row_scale + bias)), with "
      "numpy.matmul's shape rules. An integer bias is added to integer sums, before the scales.");
}

}  // namespace ukrt::python
