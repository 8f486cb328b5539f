#include "runtime/gemm/gguf.h"

#include "runtime/check/view.h"

namespace ukrt {
namespace {

// Repacking only moves bits. So a format is a list of moves, which serves both ways.
class BitMoves {
 public:
  // The bits of `mask`, in the words that begin at these bits of a GGUF block and a packed column.
  struct Move {
    uint16_t gguf, packed;
    uint32_t mask;
  };

  [[nodiscard]] const Move* begin() const { return moves_; }
  [[nodiscard]] const Move* end() const { return moves_ + count_; }

  constexpr explicit BitMoves(const BlockFormat& format) : format_(format) {
    if (format.groups() == 1) small_block();
    if (format.scale == BlockFormat::kSixBits) k_block();
    if (format.scale == BlockFormat::kSignedHalves) q6_k();
    if (format.scale == BlockFormat::kLess32) iq4_xs();
  }

 private:
  // Its scale and minimum, a fifth bit for each weight, and then nibbles or bytes.
  constexpr void small_block() {
    const int header = format_.packed_bytes() - format_.d_at();
    for (int i = 0; i < header; ++i) move(i, 0, format_.d_at() + i, 0, 0xFF);
    if (format_.bits != 5) {
      for (int i = 0; i < format_.d_at(); i += 4) move(header + i, 0, i, 0, ~0U);
      return;
    }
    for (int k = 0; k < 32; ++k)
      move_codes(0, k / 4, 8 * header + k - 4 - k % 4 * 8, 0x10U << k % 4 * 8);
    for (int quad = 0; quad < 8; ++quad)
      move_codes(0, quad, 8 * (header + 4 + quad % 4 * 4) + quad / 4 * 4, 0x0F0F0F0F);
  }

  // d, dmin, 12 bytes of six-bit scales and minimums, fifth bits, and nibbles of pairs of groups.
  constexpr void k_block() {
    move(0, 0, format_.d_at(), 0, ~0U);
    for (int is_m = 0; is_m < 2; ++is_m) {
      const int to = is_m != 0 ? format_.m_at() : format_.s_at();
      move(4 + 4 * is_m, 0, to, 0, 0x3F3F3F3F);
      move(12, 4 * is_m, to + 4, 0, 0x0F0F0F0F);
      move(4 + 4 * is_m, 6, to + 4, 4, 0x03030303);
    }
    for (int g = 0; g < 8; ++g) {
      nibbles(g, (format_.bits == 5 ? 48 : 16) + g / 2 * 32, g % 2 * 4);
      high_bits(g, 16, g);
    }
  }

  // Nibbles, pairs of high bits, 16 scales, d.
  constexpr void q6_k() {
    for (int g = 0; g < 8; ++g) {
      nibbles(g, g / 4 * 64 + g % 2 * 32, g / 2 % 2 * 4);
      high_bits(g, 128 + g / 4 * 32, g % 4 * 2);
    }
    for (int i = 0; i < 16; i += 4) move(192 + i, 0, format_.s_at() + i, 0, ~0U);
    move(208, 0, format_.d_at(), 0, 0xFFFF);
  }

  // d, the high and the low bits of six-bit scales, and the planes as they are packed.
  constexpr void iq4_xs() {
    move(0, 0, format_.d_at(), 0, 0xFFFF);
    for (int g = 0; g < 8; ++g) {
      move(2, 2 * g, format_.s_at() + g, 4, 3);
      move(4, 4 * g, format_.s_at() + g, 0, 0xF);
    }
    for (int i = 0; i < 128; i += 4) move(8 + i, 0, i, 0, ~0U);
  }

  // These take a group's bits from the same place in each of 32 bytes.
  constexpr void nibbles(int group, int from, int shift) {
    for (int quad = 0; quad < 8; ++quad)
      move_codes(group, quad, 8 * (from + 4 * quad) + shift, 0x0F0F0F0F);
  }
  constexpr void high_bits(int group, int from, int shift) {
    for (int quad = 0; quad < 8; ++quad)
      move_codes(group, quad, 8 * (from + 4 * quad) + shift - 4, 0xF0F0F0F0);
  }

  // The bits of `mask` in a quad's codes, which would be a word from this bit of the block.
  constexpr void move_codes(int group, int quad, int from_bit, uint32_t mask) {
    for_each_piece(format_.bits, quad, [&](Piece piece) {
      const uint32_t bits = mask & piece.mask * 0x01010101U;
      if (bits == 0) return;
      const int low = __builtin_ctz(bits);
      move(0, from_bit + low, 4 * (group * format_.bits + piece.plane), piece.shift + low,
           bits >> low);
    });
  }

  constexpr void move(int from, int from_bit, int to, int to_bit, uint32_t mask) {
    moves_[count_++] = {static_cast<uint16_t>(8 * from + from_bit),
                        static_cast<uint16_t>(8 * to + to_bit), mask};
  }

  BlockFormat format_;
  Move moves_[176] = {};
  size_t count_ = 0;
};

constexpr auto kMoves = []<int... I>(Indices<I...>) {
  return Table<BitMoves, kBlockFormatCount>{{BitMoves(kBlockFormats[I])...}};
}(indices<kBlockFormatCount>());

// One block of one column, in words, with room for eight bytes that begin in its last byte.
using Words = Table<uint32_t, 56>;

Words moved(const Words& from, Element element, uint16_t BitMoves::Move::* source,
            uint16_t BitMoves::Move::* target) {
  Words to = {};
  for (const BitMoves::Move& move : kMoves.at[block_index(element)]) {
    const auto word = load<uint64_t>(reinterpret_cast<const Byte*>(&from) + move.*source / 8);
    const uint64_t bits = (word >> move.*source % 8 & move.mask) << move.*target % 32;
    to.at[move.*target / 32] |= static_cast<uint32_t>(bits);
    if (bits >> 32 != 0) to.at[move.*target / 32 + 1U] |= static_cast<uint32_t>(bits >> 32);
  }
  return to;
}

// Calls visit(gguf, copy_fields) for each block. copy_fields(copy) calls copy(in_column, in_tiles,
// bytes) for each of its fields.
template <class Visit>
void for_each_block(const Lines& columns, Index n0, Visit visit) {
  const BlockFormat& format = block_format_of(columns.element);
  const Index steps = columns.depth / depth_of(columns.element);
  for (Index j = 0; j < columns.count; ++j) {
    const Index lane = j % n0;
    for (Index step = 0; step < steps; ++step) {
      const Index tile = (j / n0 * steps + step) * n0 * format.packed_bytes();
      visit(address_of(
                columns.data,
                columns.offset + j * columns.apart + step * format.gguf_bytes * columns.along, 8),
            [&](auto copy) {
              Index at = 0;
              for (; at < format.d_at(); at += 4) copy(at, tile + at * n0 + 4 * lane, size_t{4});
              for (; at < format.s_at(); at += 2) copy(at, tile + at * n0 + 2 * lane, size_t{2});
              for (; at < format.packed_bytes(); ++at) copy(at, tile + at * n0 + lane, size_t{1});
            });
    }
  }
}

void copy_bytes(Byte* to, Index to_step, const Byte* from, Index from_step, Index count) {
  Index i = 0;
  for (; to_step == 1 && from_step == 1 && i + 8 <= count; i += 8)
    store(to + i, load<uint64_t>(from + i));
  for (; i < count; ++i) to[i * to_step] = from[i * from_step];
}

}  // namespace

void pack_gguf(const Lines& columns, Index n0, Byte* tiles) {
  const BlockFormat& format = block_format_of(columns.element);
  const Index run = columns.depth / depth_of(columns.element) * n0 * format.packed_bytes();
  if (columns.count % n0 != 0)
    __builtin_memset(tiles + columns.count / n0 * run, 0, static_cast<size_t>(run));
  Words block = {};
  for_each_block(columns, n0, [&](const Byte* gguf, auto copy_fields) {
    copy_bytes(reinterpret_cast<Byte*>(&block), 1, gguf, columns.along, format.gguf_bytes);
    const Words packed =
        moved(block, columns.element, &BitMoves::Move::gguf, &BitMoves::Move::packed);
    copy_fields([&](Index from, Index to, size_t bytes) {
      __builtin_memcpy(tiles + to, reinterpret_cast<const Byte*>(&packed) + from, bytes);
    });
  });
}

void unpack_gguf(const Byte* tiles, Index n0, const Lines& columns) {
  Words packed = {};
  for_each_block(columns, n0, [&](Byte* gguf, auto copy_fields) {
    copy_fields([&](Index to, Index from, size_t bytes) {
      __builtin_memcpy(reinterpret_cast<Byte*>(&packed) + to, tiles + from, bytes);
    });
    const Words block =
        moved(packed, columns.element, &BitMoves::Move::packed, &BitMoves::Move::gguf);
    copy_bytes(gguf, columns.along, reinterpret_cast<const Byte*>(&block), 1,
               block_format_of(columns.element).gguf_bytes);
  });
}

}  // namespace ukrt
