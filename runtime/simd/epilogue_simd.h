// The function of epilogue.h, for any vector width.
#pragma once

#include "runtime/simd/activations.h"
#include "runtime/simd/epilogue.h"
#include "ukrt/matmul.h"

namespace ukrt {
namespace {

// What is the same along one row.
struct RowTerms {
  const Byte *sums, *old;
  Byte* out;
  uint32_t add, zero_point, centred_sum;
  float scale, bias;
};

// Count vectors of a row, from column `first`; or if Part, `lanes` of one. Each stage takes them
// all, so that they share its branch.
template <class Simd, int Count, bool Part>
class FinishVectors {
  using Words = typename Simd::Words;
  using Ints = typename Simd::Ints;
  using Floats = typename Simd::Floats;
  using Functions = Activations<Simd>;

 public:
  UKRT_INLINE FinishVectors(const Epilogue& epilogue, const RowTerms& row, Index first, Index lanes)
      : e_(epilogue), row_(row), first_(first), lanes_(lanes) {}

  UKRT_INLINE void run() const {
    Words x[Count];
    each([&](int v) { x[v] = get(row_.sums, v); });
    if (e_.sum == kS32) {
      each([&](int v) { x[v] += row_.add; });
      if (const Byte* at = varying(kSumBias)) each([&](int v) { x[v] += get(at, v); });
      if (const Byte* at = e_.column_sums)
        each([&](int v) { x[v] -= get(at, v) * row_.zero_point; });
      if (const Byte* at = varying(kZeroPoint))
        each([&](int v) { x[v] -= get(at, v) * row_.centred_sum; });
      if (!e_.in_floats) return finish_integers(x);
      each([&](int v) { x[v] = Simd::words(__builtin_convertvector(Simd::ints(x[v]), Floats)); });
    }
    Floats y[Count];
    each([&](int v) { y[v] = Simd::floats(x[v]); });
    if (const Byte* at = varying(kScale)) each([&](int v) { y[v] *= Simd::floats(get(at, v)); });
    each([&](int v) {
      y[v] =
          Simd::multiply_add(splat<Floats>(row_.bias), Simd::words(y[v]), splat<Words>(row_.scale));
    });
    if (const Byte* at = varying(kBias)) each([&](int v) { y[v] += Simd::floats(get(at, v)); });
    if (row_.old != nullptr) each([&](int v) { y[v] += Simd::floats(get(row_.old, v)); });
    if (e_.activation != UKRT_ACTIVATION_NONE) activate(y);
    if (e_.clamps) clamp(y, bits_as<float>(e_.low), bits_as<float>(e_.high));
    if (e_.out == kF32) return each([&](int v) { put(v, y[v]); });
    if (e_.out == kF16) return each([&](int v) { put(v, Simd::to_f16(Simd::words(y[v]))); });
    if (e_.out == kBf16) return each([&](int v) { put(v, Simd::to_bf16(Simd::words(y[v]))); });
    quantise(y);
  }

 private:
  template <class Visit>
  static UKRT_INLINE __attribute__((flatten)) void each(Visit visit) {
    UKRT_UNROLL
    for (int v = 0; v < Count; ++v) visit(v);
  }

  // Null if every column has the same, which the row's terms then hold.
  [[nodiscard]] UKRT_INLINE const Byte* varying(Term term) const {
    return e_.columns[term].step != 0 ? e_.columns[term].data : nullptr;
  }

  [[nodiscard]] UKRT_INLINE Words get(const Byte* values, int v) const {
    const Byte* const at = values + 4 * (first_ + v * Simd::kLanes);
    return Part ? Simd::template load_part<Words>(at, 4 * lanes_) : load<Words>(at);
  }

  template <class V>
  UKRT_INLINE void put(int v, V value) const {
    constexpr Index kBytes = sizeof(V) / Simd::kLanes;
    Byte* const at = row_.out + kBytes * (first_ + v * Simd::kLanes);
    Part ? Simd::store_part(at, kBytes * lanes_, value) : store(at, value);
  }

  UKRT_INLINE void finish_integers(const Words (&x)[Count]) const {
    const auto low = splat<Ints>(e_.low), high = splat<Ints>(e_.high);
    each([&](int v) {
      const Ints sum = Simd::ints(x[v]) < low ? low : Simd::ints(x[v]);
      put(v, high < sum ? high : sum);
    });
  }

  UKRT_INLINE void activate(Floats (&y)[Count]) const {
    if (e_.activation == UKRT_ACTIVATION_GELU) each([&](int v) { y[v] = Functions::gelu(y[v]); });
    if (e_.activation == UKRT_ACTIVATION_GELU_TANH)
      each([&](int v) { y[v] = Functions::gelu_tanh(y[v]); });
    if (e_.activation == UKRT_ACTIVATION_SILU) each([&](int v) { y[v] = Functions::silu(y[v]); });
  }

  static UKRT_INLINE void clamp(Floats (&y)[Count], float low, float high) {
    each([&](int v) {
      y[v] = Simd::at_most(Simd::at_least(y[v], splat<Floats>(low)), splat<Floats>(high));
    });
  }

  // Rounds to nearest-even and saturates. A NaN becomes the zero point.
  UKRT_INLINE void quantise(Floats (&y)[Count]) const {
    if (e_.out_scale != 0) each([&](int v) { y[v] /= e_.out_scale; });
    // NOLINTNEXTLINE(misc-redundant-expression)
    each([&](int v) { y[v] = y[v] == y[v] ? y[v] : Floats{}; });
    if (e_.out == kS32) {
      return each([&](int v) {
        constexpr float kNoFraction = 0x1p23F;
        const Floats shift =
            Simd::floats((Simd::words(y[v]) & 0x80000000U) | bits_as<uint32_t>(kNoFraction));
        const Floats whole = y[v] * shift < kNoFraction * kNoFraction ? y[v] + shift - shift : y[v];
        const Floats fits =
            whole < 0x1p31F ? Simd::at_least(whole, splat<Floats>(-0x1p31F)) : Floats{};
        put(v, whole < 0x1p31F ? __builtin_convertvector(fits, Ints) : splat<Ints>(INT32_MAX));
      });
    }
    const auto lowest = static_cast<float>((e_.out == kS8 ? -128 : 0) - e_.out_zero_point);
    const auto zero_point = static_cast<uint32_t>(e_.out_zero_point);
    clamp(y, lowest, lowest + 255);
    each([&](int v) {
      put(v, Simd::to_s8(Simd::ints(Simd::words(y[v] + Functions::kRounder) + zero_point)));
    });
  }

  const Epilogue& e_;
  const RowTerms& row_;
  Index first_, lanes_;
};

template <class Simd>
void finish_rows(const Epilogue& __restrict e, const SumRows& __restrict strip) {
  constexpr int kAtOnce = 4;
  const auto shared = [&]<class T>(Term term, T neutral) {
    return e.columns[term].step == 0 ? load<T>(e.columns[term].data) : neutral;
  };
  const uint32_t add = shared(kSumBias, 0U), zero_point = shared(kZeroPoint, 0U);
  const float scale = shared(kScale, 1.0F), bias = shared(kBias, -0.0F);
  const bool rows_differ = (e.rows[kZeroPoint].step | e.rows[kSumBias].step | e.rows[kScale].step |
                            e.rows[kBias].step | e.row_sums.step) != 0;
  RowTerms row = {strip.sums, strip.old, strip.out, 0, 0, 0, 0, 0};
  for (Index i = 0; i < strip.rows; ++i) {
    const auto at = [&](const Values& values) {
      return values.data + (strip.first + i) * values.step;
    };
    if (i == 0 || rows_differ) {
      row.zero_point = load<uint32_t>(at(e.rows[kZeroPoint]));
      row.centred_sum = load<uint32_t>(at(e.row_sums)) - e.depth * row.zero_point;
      row.add = load<uint32_t>(at(e.rows[kSumBias])) + add - zero_point * row.centred_sum;
      row.scale = load<float>(at(e.rows[kScale])) * scale;
      row.bias = load<float>(at(e.rows[kBias])) + bias;
    }
    Index j = 0;
    for (; j + kAtOnce * Simd::kLanes <= strip.columns; j += kAtOnce * Simd::kLanes)
      FinishVectors<Simd, kAtOnce, false>(e, row, j, 0).run();
    if (j + 2 * Simd::kLanes <= strip.columns) {
      FinishVectors<Simd, 2, false>(e, row, j, 0).run();
      j += 2 * Simd::kLanes;
    }
    UKRT_NO_UNROLL
    for (; j < strip.columns; j += Simd::kLanes)
      FinishVectors<Simd, 1, true>(e, row, j, least(Simd::kLanes, strip.columns - j)).run();
    row.sums += strip.sums_pitch;
    row.old += strip.old_pitch;
    row.out += strip.out_pitch;
  }
}

template <class Simd>
constexpr Finisher kFinisherOf = {finish_rows<Simd>};

}  // namespace
}  // namespace ukrt
