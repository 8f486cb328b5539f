#include "runtime/move/copy.h"

namespace ukrt {
namespace {

constexpr int kDims = 4;

// How many far-apart rows to work on at a time. More would evict each other from L1 when their
// stride is a power of two, and outnumber the streams that the prefetcher follows.
constexpr Index kStreams = 16;
constexpr Index kFarApart = 512;

// A destination this large and its source do not both fit an L3, so it may as well bypass it.
constexpr uintptr_t kStreamingBytes = 16 << 20;

// A box whose dimensions of count 1 are gone, and whose contiguous ones have joined the unit.
struct Nest {
  const Byte* from;
  Byte* to;
  Index unit;
  int depth;
  bool streams;
  Loop loops[kDims];
};

UKRT_INLINE Loop take(Nest& nest, int d) {
  const Loop taken = nest.loops[d];
  nest.loops[d] = nest.loops[--nest.depth];
  nest.loops[nest.depth] = kOnce;
  return taken;
}

// Wrapping products: a stride may fit an Index although the step past the last element does not.
constexpr bool continues(Index stride, Index steps, Index step) {
  return static_cast<uintptr_t>(stride) ==
         static_cast<uintptr_t>(steps) * static_cast<uintptr_t>(step);
}

// Sorts the loops by their stride in the destination, and merges those that continue each other.
// False if the box is empty.
UKRT_INLINE bool simplify(const Box& box, Index unit, bool has_source, Nest& nest) {
  Loop sorted[kDims];
  int count = 0;
  auto bytes = static_cast<uintptr_t>(unit);
  for (int d = kDims - 1; d >= 0; --d) {
    const Loop loop = box.dims[d];
    if (loop.count == 0) return false;
    if (loop.count == 1) continue;
    bytes *= static_cast<uintptr_t>(loop.count);
    int at = count++;
    for (; at > 0 && magnitude(sorted[at - 1].to) > magnitude(loop.to); --at)
      sorted[at] = sorted[opaque(at) - 1];
    sorted[at] = loop;
  }
  nest = {box.from, box.to, unit, 0, bytes >= kStreamingBytes, {kOnce, kOnce, kOnce, kOnce}};
  for (int d = 0; d < count; ++d) {
    const Loop loop = sorted[d];
    Loop& last = nest.loops[most(nest.depth - 1, 0)];
    if (nest.depth == 0 && loop.to == nest.unit && (loop.from == nest.unit || !has_source)) {
      nest.unit *= loop.count;
    } else if (nest.depth > 0 && continues(loop.to, last.count, last.to) &&
               continues(loop.from, last.count, last.from)) {
      last.count *= loop.count;
    } else {
      nest.loops[nest.depth++] = loop;
    }
  }
  return true;
}

constexpr Index nearer_stride(const Loop& loop) {
  return loop.count == 1 ? INTPTR_MAX : least(magnitude(loop.from), magnitude(loop.to));
}

// Runs all four loops, two of them inside `mover`. Each side's nearest neighbours come first, and
// blocks that lie far apart are taken `far_blocks` at a time.
template <class Mover>
UKRT_INLINE void run_nest(Nest nest, Index from_row, Index to_row, Index far_blocks, Mover mover) {
  Loop(&loops)[kDims] = nest.loops;
  for (int d = 1; d < nest.depth && nest.from != nullptr; ++d) {
    for (int at = d; at > 0 && nearer_stride(loops[at]) < nearer_stride(loops[at - 1]); --at) {
      exchange(loops[at], loops[at - 1]);
    }
  }
  const bool scattered = nest.from != nullptr && loops[1].count > 1 &&
                         nearer_stride(loops[1]) <= kCacheLine &&
                         most(magnitude(loops[0].from), magnitude(loops[0].to)) >= kFarApart;
  const Index strip = scattered ? far_blocks : loops[0].count;
  Move move = {nullptr, nullptr, from_row, to_row, loops[0], loops[1]};
  const Index places =
      reinterpret_cast<Index>(nest.to) | loops[0].to | loops[1].to | loops[2].to | loops[3].to;
  move.streams = nest.streams && places % kCacheLine == 0;
  for (Index a = 0; a < loops[3].count; ++a) {
    for (Index b = 0; b < loops[2].count; ++b) {
      for (Index first = 0; first < loops[0].count; first += strip) {
        move.from = nest.from + (a * loops[3].from + b * loops[2].from + first * loops[0].from);
        move.to = nest.to + (a * loops[3].to + b * loops[2].to + first * loops[0].to);
        move.inner.count = least(strip, loops[0].count - first);
        mover(move);
      }
    }
  }
}

// Any unit is one long run, or at most two overlapping runs of a power of two.
void copy_units(const Movers& movers, Nest nest) {
  if (nest.unit > kCacheLine) return run_nest(nest, nest.unit, 0, kStreams, movers.copy_long_run);
  const int size = floor_log2(static_cast<uint32_t>(nest.unit));
  if (const Loop runs = nest.loops[0];
      (nest.unit == 16 || nest.unit == 32) && runs.to == nest.unit && runs.count >= 8) {
    const Index per_line = kCacheLine >> size;
    const Index lines = runs.count >> (6 - size);
    nest.loops[0] = {lines, per_line * runs.from, kCacheLine};
    const Index far_runs = magnitude(runs.from) < kFarApart ? 4 * kStreams : kStreams;
    run_nest(nest, runs.from, 0, far_runs / per_line, movers.join_runs[size - 4]);
    nest.loops[0] = {runs.count - lines * per_line, runs.from, runs.to};
    if (nest.loops[0].count == 0) return;
    nest.from += lines * per_line * runs.from;
    nest.to += lines * kCacheLine;
  }
  const Index rest = nest.unit - (Index{1} << size);
  run_nest(nest, 0, 0, kStreams, [&](Move move) {
    movers.copy_run[size](move);
    if (rest == 0) return;
    move.streams = false;
    move.from += rest;
    move.to += rest;
    movers.copy_run[size](move);
  });
}

UKRT_INLINE Nest with_loops(Nest nest, Loop first, Loop second) {
  if (first.count > 1) nest.loops[nest.depth++] = first;
  if (second.count > 1) nest.loops[nest.depth++] = second;
  return nest;
}

// Blocks are 2^r by 2^c. Where a side is not a whole number of them, the last one overlaps.
template <class Run>
UKRT_INLINE void cover_with_blocks(const Nest& others, Loop rows, int r, Loop cols, int c,
                                   Run run) {
  const Index spare_rows = rows.count & ((Index{1} << r) - 1);
  const Index spare_cols = cols.count & ((Index{1} << c) - 1);
  for (int last_row = 0; last_row <= (spare_rows != 0 ? 1 : 0); ++last_row) {
    for (int last_col = 0; last_col <= (spare_cols != 0 ? 1 : 0); ++last_col) {
      const Index row = last_row * (rows.count - (Index{1} << r));
      const Index col = last_col * (cols.count - (Index{1} << c));
      const auto blocks_of = [](Loop side, int size, int last) {
        return last != 0 || side.count >> size == 1
                   ? kOnce
                   : Loop{side.count >> size, side.from << size, side.to << size};
      };
      Nest nest = with_loops(others, blocks_of(rows, r, last_row), blocks_of(cols, c, last_col));
      nest.from += row * rows.from + col * cols.from;
      nest.to += row * rows.to + col * cols.to;
      run(nest);
    }
  }
}

// `rows` is contiguous in the destination and `cols` in the source. The largest block that fits
// covers what it can; where a side is not a whole number of blocks, the last block overlaps.
void transpose_units(const Movers& movers, const Nest& others, Loop rows, Loop cols) {
  const Index unit = others.unit;
  const auto& blocks = movers.transpose[floor_log2(static_cast<uint32_t>(unit))];
  constexpr Index kLargest = Index{1} << (Movers::kSideSizes - 1);
  for (int r = floor_log2(static_cast<uint32_t>(least(rows.count, kLargest))); r > 0; --r) {
    if (unit << r < Movers::kShortestToRow && cols.to != unit << r) break;
    for (int c = floor_log2(static_cast<uint32_t>(least(cols.count, kLargest))); c > 0; --c) {
      if (unit << c < Movers::kShortestFromRow && rows.from != unit << c) break;
      if (blocks[r][c] == nullptr) continue;
      // Loads of a whole line would each straddle two, and L1 has too few ways for 16 half lines.
      const bool straddles = unit << c == kCacheLine && rows.from % kCacheLine != 0;
      const bool crowded = unit << r < kCacheLine && cols.to % kPageBytes == 0;
      if (straddles || (crowded && c > 3)) continue;
      const Index far_rows = magnitude(rows.from) > magnitude(cols.to) ? r : c;
      cover_with_blocks(others, rows, r, cols, c, [&](const Nest& nest) {
        run_nest(nest, rows.from, cols.to, most((crowded ? kStreams / 2 : kStreams) >> far_rows, 1),
                 blocks[r][c]);
      });
      return;
    }
  }
  copy_units(movers, with_loops(others, rows, cols));
}

// Small tiles of a row-major rhs would be read and written part of a cache line at a time. This
// moves whole lines, if the nest is such a pack and the tier can.
bool interleave_tiles(const Movers& movers, const Nest& nest) {
  // A tile of one row is a run, and has no loops of its own.
  const bool is_run = nest.depth == 2;
  if (!is_run && nest.depth != 4) return false;
  const Index unit = is_run ? 1 : nest.unit;
  const Loop down = nest.loops[nest.depth - 2];
  const Loop across = nest.loops[nest.depth - 1];
  const Loop rows = is_run ? Loop{1, down.from, 1} : nest.loops[0];
  const Loop cols = is_run ? Loop{nest.unit, 1, 1} : nest.loops[1];
  const Index bytes = unit * rows.count * cols.count;
  if (bytes < 16 || bytes > kCacheLine || (bytes & (bytes - 1)) != 0 || unit > 2 ||
      rows.count > 4 || rows.to != unit || cols.from != unit || cols.to != rows.count * unit ||
      down.to != bytes || !continues(down.from, rows.count, rows.from) ||
      across.from != cols.count * unit) {
    return false;
  }
  const auto log2 = [](Index power) { return floor_log2(static_cast<uint32_t>(power)); };
  const MoveFunction mover = movers.interleave[unit - 1][log2(rows.count)][log2(bytes / 16)];
  const int deep = log2(kCacheLine) - log2(bytes);
  const int wide = log2(kCacheLine) - log2(across.from);
  // Lines from so few rows stay in L1 until all their parts are used.
  if (mover == nullptr || down.count * rows.count <= 2 * kStreams || across.count >> wide == 0)
    return false;
  const Nest none = {nest.from, nest.to, unit, 0, nest.streams, {kOnce, kOnce, kOnce, kOnce}};
  cover_with_blocks(none, down, deep, across, wide, [&](const Nest& blocks) {
    run_nest(blocks, rows.from, across.to, kStreams, mover);
  });
  return true;
}

// Transposes if a small unit is contiguous along one loop of the source and another of the
// destination.
void copy_nest(const Movers& movers, Nest& nest) {
  const Index unit = nest.unit;
  int across = 0;
  if (unit <= 8 && (unit & (unit - 1)) == 0 && nest.loops[0].to == unit) {
    for (int d = 1; d < nest.depth; ++d) across = nest.loops[d].from == unit ? d : across;
  }
  if (across == 0) return copy_units(movers, nest);
  const Loop cols = take(nest, across);
  const Loop rows = take(nest, 0);
  transpose_units(movers, nest, rows, cols);
}

}  // namespace

void copy_box(const Movers& movers, const Box& box) {
  Nest nest;
  if (!simplify(box, box.element_bytes, true, nest)) return;
  if (!interleave_tiles(movers, nest)) copy_nest(movers, nest);
  if (nest.streams && movers.end_streaming != nullptr) movers.end_streaming();
}

void fill_box(const Movers& movers, const Box& box, Index run, uint64_t value) {
  Nest nest;
  if (!simplify(box, run * box.element_bytes, false, nest)) return;
  auto pattern = static_cast<uint32_t>(value);
  if (box.element_bytes == 1) pattern = (pattern & 0xFFU) * 0x01010101U;
  if (box.element_bytes == 2) pattern = (pattern & 0xFFFFU) * 0x00010001U;
  run_nest(nest, 0, nest.unit, kStreams, [&](const Move& move) { movers.fill(move, pattern); });
  if (nest.streams && movers.end_streaming != nullptr) movers.end_streaming();
}

}  // namespace ukrt
