#include "runtime/core/gather.h"

#include "runtime/core/rowwise.h"

namespace ukrt {
namespace {

// As large as the stack allows, since each gathered element then serves more products.
constexpr Index kRows = 16;
constexpr Index kCols = 32;
constexpr Index kDepthBytes = 32;
constexpr Index kMaxDepth = 32;

// Consecutive indices along a dimension that is cut into tiles, as offsets in elements.
template <Index Capacity>
struct Offsets {
  Index at[Capacity];
  Index count;
};

// Walks such a dimension: `outer` and `inner` are the view's two dimensions that make it up.
class Walk {
 public:
  Walk(const View<4>& view, int outer, int inner) : view_(view), outer_(outer), inner_(inner) {}

  template <Index Capacity>
  bool next(Offsets<Capacity>& offsets, Index limit = Capacity) {
    Index count = 0;
    for (; count < limit && tile_ < view_.size[outer_]; ++count) {
      offsets.at[count] = tile_ * view_.stride[outer_] + within_ * view_.stride[inner_];
      if (++within_ == view_.size[inner_]) {
        within_ = 0;
        ++tile_;
      }
    }
    offsets.count = count;
    return count > 0;
  }

 private:
  const View<4>& view_;
  int outer_, inner_;
  Index tile_ = 0, within_ = 0;
};

template <class T, Index Lines>
void gather_line(const Byte* origin, const Offsets<Lines>& lines, Index depth, Byte* to,
                 Index pitch) {
  origin += depth * Index{sizeof(T)};
  for (Index i = 0, count = lines.count; i < count; ++i) {
    store(to + i * pitch * Index{sizeof(T)}, load<T>(origin + lines.at[i] * Index{sizeof(T)}));
  }
}

// Fills `to`, laid out as [step][Lines][k0]. Spare lines keep their zeros or old values, whose
// sums are dropped.
template <Index Lines>
void gather(const View<4>& view, int bits, const Offsets<Lines>& lines,
            const Offsets<kMaxDepth>& depths, Index k0, Byte* to) {
  const Byte* const origin = origin_of(view, bits);
  for (Index d = 0, first = 0, within = 0; d < depths.count; ++d) {
    const Index at = first + within;
    if (bits == 32) gather_line<uint32_t>(origin, lines, depths.at[d], to + at * 4, k0);
    if (bits == 16) gather_line<uint16_t>(origin, lines, depths.at[d], to + at * 2, k0);
    if (bits == 8) gather_line<uint8_t>(origin, lines, depths.at[d], to + at, k0);
    for (Index i = 0; bits == 4 && i < lines.count; ++i) {
      const Index from = lines.at[i] + depths.at[d];
      const unsigned nibble = origin[from >> 1] >> (from & 1) * 4 & 0xFU;
      Byte& pair = to[(at + i * k0) / 2];
      pair = static_cast<Byte>(within % 2 == 0 ? nibble : pair | nibble << 4);
    }
    if (++within == k0) {
      within = 0;
      first += Lines * k0;
    }
  }
}

template <class T, bool ToOutput>
void move_sums(Byte* out, const Offsets<kRows>& rows, const Offsets<kCols>& cols, Byte* sums) {
  for (Index i = 0; i < rows.count; ++i) {
    for (Index j = 0; j < cols.count; ++j) {
      Byte* const element = out + (rows.at[i] + cols.at[j]) * Index{sizeof(T)};
      Byte* const sum = sums + (i * kCols + j) * Index{sizeof(T)};
      store(ToOutput ? element : sum, load<T>(ToOutput ? sum : element));
    }
  }
}

void clear(Byte* bytes, Index count) {
  for (Index i = 0; i < count; i += 8) store(opaque(bytes + i), uint64_t{0});
}

class GatheredMmt4d {
 public:
  GatheredMmt4d(const Mmt4dCall& call, const Kernel& kernel, const Rowwise& rowwise)
      : call_(call), traits_(traits_of(call.type)), kernel_(kernel), rowwise_(rowwise) {}

  void run() {
    clear(lhs_, sizeof(lhs_));
    clear(rhs_, sizeof(rhs_));
    Walk rhs_cols(call_.rhs, 0, 2);
    Walk out_cols(call_.out, 1, 3);
    while (rhs_cols.next(rhs_cols_) && out_cols.next(out_cols_)) {
      Walk lhs_rows(call_.lhs, 0, 2);
      Walk out_rows(call_.out, 0, 2);
      while (lhs_rows.next(lhs_rows_) && out_rows.next(out_rows_)) {
        start_sums();
        add_products();
        write_sums();
      }
    }
  }

 private:
  // 16-bit outputs pass through rhs_, which is idle before and after the products.
  void start_sums() {
    clear(sums_, sizeof(sums_));
    if (!call_.accumulate) return;
    Byte* const out = origin_of(call_.out, traits_.out_bits);
    if (traits_.out_bits == 32) return move_sums<uint32_t, false>(out, out_rows_, out_cols_, sums_);
    move_sums<uint16_t, false>(out, out_rows_, out_cols_, rhs_);
    rowwise_.widen(traits_.out, rhs_, sums_, out_rows_.count * kCols);
  }

  void write_sums() {
    Byte* const out = origin_of(call_.out, traits_.out_bits);
    if (traits_.out_bits == 32) return move_sums<uint32_t, true>(out, out_rows_, out_cols_, sums_);
    // Only the portable conversion gives the same NaN everywhere.
    const bool each_step = (traits_.flags & kEachStep) != 0;
    (each_step ? *kGenericTier.rowwise : rowwise_)
        .narrow(traits_.out, sums_, rhs_, out_rows_.count * kCols);
    move_sums<uint16_t, true>(out, out_rows_, out_cols_, rhs_);
  }

  void add_products() {
    const Index k0 = kernel_.k0;
    const Index row_bytes = kernel_.lhs_row_bytes;
    Region region = {.lhs = lhs_,
                     .lhs_tile = kernel_.m0 * row_bytes,
                     .lhs_step = kRows * row_bytes,
                     .lhs_row = row_bytes,
                     .rhs = rhs_,
                     .rhs_tile = kernel_.rhs_tile_bytes,
                     .rhs_step = bytes_of(kCols * k0, traits_.rhs_bits),
                     .out = sums_,
                     .out_down = kernel_.m0 * kCols * 4,
                     .out_across = Index{kernel_.n0} * 4,
                     .out_row = kCols * 4,
                     .m = ceil_div(lhs_rows_.count, kernel_.m0),
                     .n = ceil_div(rhs_cols_.count, kernel_.n0),
                     .k = 0,
                     .fetch = nullptr,
                     .m0 = kernel_.m0,
                     .accumulate = true,
                     .narrow_out = false};
    const Index limit = least(kMaxDepth, kDepthBytes * 8 / traits_.lhs_bits);
    Walk lhs_depths(call_.lhs, 1, 3);
    Walk rhs_depths(call_.rhs, 1, 3);
    while (lhs_depths.next(depths_, limit)) {
      region.k = ceil_div(depths_.count, k0);
      if (depths_.count % k0 != 0) {  // the last step is padded with zeros
        clear(lhs_ + (region.k - 1) * region.lhs_step, region.lhs_step);
        clear(rhs_ + (region.k - 1) * region.rhs_step, region.rhs_step);
      }
      gather(call_.lhs, traits_.lhs_bits, lhs_rows_, depths_, k0, lhs_);
      rhs_depths.next(depths_, limit);
      gather(call_.rhs, traits_.rhs_bits, rhs_cols_, depths_, k0, rhs_);
      kernel_.run(region);
    }
  }

  alignas(kCacheLine) Byte lhs_[kRows * kDepthBytes];
  Byte rhs_[kCols * kDepthBytes];
  Byte sums_[kRows * kCols * 4];
  const Mmt4dCall& call_;
  const TypeTraits& traits_;
  const Kernel& kernel_;
  const Rowwise& rowwise_;
  Offsets<kRows> lhs_rows_, out_rows_;
  Offsets<kCols> rhs_cols_, out_cols_;
  Offsets<kMaxDepth> depths_;
};

}  // namespace

Choice gather_kernel(Type type, CpuBits cpu) {
  return find_best(type, kRows / 2, kCols, kMaxDepth, cpu);
}

void run_gathered(const Mmt4dCall& call, const Kernel& kernel, const Rowwise& rowwise) {
  GatheredMmt4d(call, kernel, rowwise).run();
}

}  // namespace ukrt
