// Pack, unpack and fill with AVX-512.
#include "arch/x86_64/avx512.h"
#include "arch/x86_64/features.h"
#include "runtime/move/movers_simd.h"

namespace ukrt {

namespace {

struct StreamingVectors : PlainVectors<Avx512> {
  static constexpr bool kStreams = true;
  template <class V>
  static UKRT_INLINE void stream(Byte* to, V line) {
    _mm512_stream_si512(reinterpret_cast<__m512i*>(to), bits_as<__m512i>(line));
  }
  static void end_streaming() { _mm_sfence(); }
};

// For strides of a few elements: a masked load reads just the elements, and a permute packs them.
template <int Unit>
void compact_near_rows(const Move& move) {
  constexpr Index kLanes = 32;  // of 16 bits
  const Index stride = move.inner.from / 2;
  const Index per_load = stride >= Unit / 2 && stride <= 8 ? (kLanes - Unit / 2) / stride + 1 : 0;
  if (per_load == 0 || move.inner.count < per_load) return compact_rows<Unit>(move);
  Vec<uint16_t, kLanes> order{};
  uint32_t elements = 0;
  for (Index i = 0; i < per_load * Unit / 2; ++i) {
    order[i] = static_cast<uint16_t>(i / (Unit / 2) * stride + i % (Unit / 2));
    elements |= 1U << order[i];
  }
  const auto packed = static_cast<uint32_t>((uint64_t{1} << per_load * Unit / 2) - 1);
  const Index last = move.inner.count - per_load;
  for_each_block({move.from, move.to, 0, 0, move.outer, kOnce}, [&](const Byte* from, Byte* to) {
    const auto compact_from = [&](Index first) {
      const __m512i spread = _mm512_maskz_loadu_epi16(elements, from + first * 2 * stride);
      _mm512_mask_storeu_epi16(to + first * Unit, packed,
                               _mm512_permutexvar_epi16(bits_as<__m512i>(order), spread));
    };
    for (Index first = 0; first < last; first += per_load) compact_from(first);
    compact_from(last);
  });
}

consteval Movers avx512_movers() {
  Movers movers = make_movers<StreamingVectors>();
  movers.compact[1] = compact_near_rows<2>;
  movers.compact[2] = compact_near_rows<4>;
  return movers;
}

}  // namespace

constexpr Movers kAvx512Movers = avx512_movers();

}  // namespace ukrt
