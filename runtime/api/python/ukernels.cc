// ukrt.pack, mmt4d, unpack, fill and best_tile.
#include <nanobind/stl/array.h>

#include <cstring>

#include "runtime/api/python/batches.h"

namespace ukrt::python {
namespace {

using namespace nb::literals;
using Pair = std::array<Index, 2>;

constexpr Index kMaxTileSize = 32767;

uint32_t move_flags(const Array& array, bool transpose_inner = false,
                    bool transpose_outer = false) {
  const uint32_t narrow =
      array.element_bytes() == 2 ? IREE_UK_FLAG_PACK_TYPE_F16F16 : IREE_UK_FLAG_PACK_TYPE_I8I8;
  return (array.element_bytes() == 4 ? IREE_UK_FLAG_PACK_TYPE_I32I32 : narrow) |
         IREE_UK_FLAG_LITERAL_STRIDES | (transpose_inner ? IREE_UK_FLAG_PACK_TRANSPOSE_INNER : 0) |
         (transpose_outer ? IREE_UK_FLAG_PACK_TRANSPOSE_OUTER : 0);
}

uint64_t bits_of(nb::handle value, Dtype dtype, const char* name) {
  const Array scalar = Array::converted(value, dtype, name);
  scalar.require_rank(0, name);
  uint64_t bits = 0;
  std::memcpy(&bits, scalar.data(), static_cast<size_t>(scalar.element_bytes()));
  return bits;
}

void require_tile(Shape tile, const char* name) {
  for (const Index size : tile) {
    if (size < 1 || size > kMaxTileSize)
      fail_value(name, "has a tile of " + describe(tile) + ", but its sizes must be 1 to 32767");
  }
}

template <class Params>
void run_unlocked(int (*op)(const Params*), const Params& params) {
  check_status(without_gil([&] { return op(&params); }));
}

nb::object pack(nb::handle object, Pair tile, bool transpose_inner, bool transpose_outer,
                nb::handle padding, nb::handle out_object) {
  const Array in = Array::input(object, "matrix");
  in.require_rank(2, "matrix");
  require_tile(tile, "tile");
  std::array shape = {(in.size(0) + tile[0] - 1) / tile[0], (in.size(1) + tile[1] - 1) / tile[1],
                      tile[0], tile[1]};
  if (transpose_outer) std::swap(shape[0], shape[1]);
  if (transpose_inner) std::swap(shape[2], shape[3]);
  const uint64_t padding_bits = bits_of(padding, in.dtype, "padding");
  Output output(out_object);
  const Array& out = output.open(shape, in.dtype, {&in});
  run_unlocked(
      iree_uk_pack,
      {in.data(), 0, in.stride(0), in.stride(1), out.data(), 0, out.stride(0), out.stride(1),
       out.stride(2), out.stride(3), in.size(0), in.size(1), shape[0], shape[1], shape[2], shape[3],
       padding_bits, move_flags(in, transpose_inner, transpose_outer), nullptr});
  return output.finish();
}

nb::object unpack(nb::handle object, Pair shape, bool transpose_inner, bool transpose_outer,
                  nb::handle out_object) {
  const Array in = Array::input(object, "tiles");
  in.require_rank(4, "tiles");
  require_tile(in.shape().last(2), "tiles");
  for (const int d : {0, 1}) {
    const Index covered =
        in.size(transpose_outer ? 1 - d : d) * in.size(transpose_inner ? 3 - d : 2 + d);
    const Index size = shape[static_cast<size_t>(d)];
    if (size < 0 || size > covered)
      fail_value("shape",
                 describe(shape) + " does not fit in tiles of shape " + describe(in.shape()));
  }
  Output output(out_object);
  const Array& out = output.open(shape, in.dtype, {&in});
  run_unlocked(iree_uk_unpack,
               {in.data(), 0, in.stride(0), in.stride(1), in.stride(2), in.stride(3), out.data(), 0,
                out.stride(0), out.stride(1), in.size(0), in.size(1), in.size(2), in.size(3),
                shape[0], shape[1], move_flags(in, transpose_inner, transpose_outer), nullptr});
  return output.finish();
}

nb::object mmt4d(nb::handle lhs_object, nb::handle rhs_object, nb::handle out_object,
                 nb::handle out_dtype, bool accumulate) {
  const Array lhs = Array::input(lhs_object, "lhs");
  const Array rhs = Array::input(rhs_object, "rhs");
  lhs.require_rank(4, "lhs");
  rhs.require_rank(4, "rhs");
  require_tile(lhs.shape().last(2), "lhs");
  require_tile(rhs.shape().last(2), "rhs");
  if (lhs.size(1) != rhs.size(1) || lhs.size(3) != rhs.size(3)) {
    fail_value("lhs", "has shape " + describe(lhs.shape()) + " and rhs has shape " +
                          describe(rhs.shape()) + ", whose K or K0 differ");
  }
  Output output(out_object);
  if (accumulate && !output.given()) fail_value("out", "must be given when accumulate is true");
  const std::optional<Dtype> wanted = output.wanted(out_dtype);
  const Product product = product_of(lhs.dtype, rhs.dtype, "lhs and rhs", wanted);
  if (wanted && wanted != product.out) {
    fail_type(out_dtype.is_none() ? "out" : "out_dtype",
              "is " + describe(*wanted) + ", but mmt4d of " + describe(lhs.dtype) + " and " +
                  describe(rhs.dtype) + " gives " + describe(product.out));
  }
  const Array& out = output.open(std::array{lhs.size(0), rhs.size(0), lhs.size(2), rhs.size(2)},
                                 product.out, {&lhs, &rhs}, accumulate);
  const uint32_t flags = product.flags | IREE_UK_FLAG_LITERAL_STRIDES |
                         (accumulate ? IREE_UK_FLAG_MMT4D_ACCUMULATE : 0);
  const auto m0 = static_cast<int32_t>(lhs.size(2)), n0 = static_cast<int32_t>(rhs.size(2)),
             k0 = static_cast<int32_t>(lhs.size(3));
  run_unlocked(iree_uk_mmt4d, {lhs.data(),
                               0,
                               lhs.stride(0),
                               lhs.stride(1),
                               lhs.stride(2),
                               lhs.stride(3),
                               rhs.data(),
                               0,
                               rhs.stride(0),
                               rhs.stride(1),
                               rhs.stride(2),
                               rhs.stride(3),
                               out.data(),
                               0,
                               out.stride(0),
                               out.stride(1),
                               out.stride(2),
                               out.stride(3),
                               lhs.size(0),
                               rhs.size(0),
                               lhs.size(1),
                               m0,
                               n0,
                               k0,
                               flags,
                               nullptr});
  return output.finish();
}

nb::object fill(nb::handle out_object, nb::handle value) {
  Output output(out_object);
  if (!output.given()) fail_type("out", "must be an array, not None");
  const uint64_t bits = bits_of(value, output.given_dtype(), "value");
  const Array& out = output.open(output.given_shape(), output.given_dtype(), {});
  Batches batches;
  for (int d = 0; d < out.rank(); ++d) batches.add(out.size(d), {out.stride(d), 0, 0});
  iree_uk_fill_params_t p = {out.data(),      0,      0, 0, 0, 0, 0, 0, 0, 0, 1, bits,
                             move_flags(out), nullptr};
  for (const auto& [size, stride] : {std::pair{&p.size3, &p.out_stride3},
                                     {&p.size2, &p.out_stride2},
                                     {&p.size1, &p.out_stride1},
                                     {&p.size0, &p.out_stride0}}) {
    const Batches::Dimension dimension = batches.take_last();
    *size = dimension.size;
    *stride = dimension.strides[0];
  }
  check_status(without_gil([&] {
    return batches.for_each([&](const Batches::Offsets& at) {
      p.out_offset = at[0];
      return iree_uk_fill(&p);
    });
  }));
  return output.finish();
}

nb::tuple best_tile(nb::handle dtype, Index m, Index n, Index k, nb::handle rhs_dtype) {
  const Dtype lhs = dtype_from(dtype, "dtype");
  const Dtype rhs = rhs_dtype.is_none() ? lhs : dtype_from(rhs_dtype, "rhs_dtype");
  iree_uk_tile_t tile;
  check_status(iree_uk_mmt4d_best_tile(product_of(lhs, rhs, "dtype and rhs_dtype").flags, m, n, k,
                                       nullptr, &tile));
  return nb::make_tuple(tile.M0, tile.N0, tile.K0);
}

}  // namespace

void bind_ukernels(nb::module_& module) {
  module.def("pack", pack, "matrix"_a.none(), "tile"_a, nb::kw_only(), "transpose_inner"_a = false,
             "transpose_outer"_a = false, "padding"_a = 0, "out"_a = nb::none(),
             "Cuts a matrix into a 4-D array of tiles.");
  module.def("unpack", unpack, "tiles"_a.none(), "shape"_a, nb::kw_only(),
             "transpose_inner"_a = false, "transpose_outer"_a = false, "out"_a = nb::none(),
             "The matrix of this shape that pack would turn into `tiles`.");
  module.def("mmt4d", mmt4d, "lhs"_a.none(), "rhs"_a.none(), nb::kw_only(), "out"_a = nb::none(),
             "out_dtype"_a = nb::none(), "accumulate"_a = false,
             "Multiplies [M][K][M0][K0] by [N][K][N0][K0] into [M][N][M0][N0].");
  module.def("fill", fill, "out"_a.none(), "value"_a,
             "Sets every element of `out`, and returns it.");
  module.def("best_tile", best_tile, "dtype"_a, "m"_a, "n"_a, "k"_a, nb::kw_only(),
             "rhs_dtype"_a = nb::none(),
             "The fastest (M0, N0, K0) on this CPU for a product of m x k by k x n.");
}

}  // namespace ukrt::python
