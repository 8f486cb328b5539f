#include "runtime/gemm/source.h"

#include "runtime/api/ops.h"
#include "runtime/gemm/gguf.h"
#include "runtime/move/copy.h"
#include "runtime/simd/rowwise.h"

namespace ukrt {
namespace {

// pack has no 4-bit type, so this serves where the nibbles of a line do not pair up into bytes.
void pack_nibbles(const iree_uk_pack_params_t& p) {
  const auto* const from = static_cast<const Byte*>(p.in_buffer);
  auto* const to = static_cast<Byte*>(p.out_buffer);
  __builtin_memset(to, 0, static_cast<size_t>(p.out_size0 * p.out_stride0 / 2));
  for (Index j = 0; j < p.in_size0; ++j) {
    const Index column = j / p.out_size2 * p.out_stride0 + j % p.out_size2 * p.out_stride2;
    for (Index k = 0; k < p.in_size1; ++k) {
      const Index source = p.in_offset + j * p.in_stride0 + k * p.in_stride1;
      const Index target = column + k / p.out_size3 * p.out_stride1 + k % p.out_size3;
      to[target / 2] |=
          static_cast<Byte>((from[source >> 1] >> (source & 1) * 4 & 0xF) << target % 2 * 4);
    }
  }
}

// Makes dense tiles of width x kr, padded with zeros, and quantises them if `element` says so.
void pack_lines(const Lines& lines, Element element, Index width, Index kr, Byte* to, CpuBits cpu) {
  if (format_of(element).pack_type == 0) return pack_gguf(lines, width, to);
  if (element == kLhsBlock) kr = IREE_UK_BLOCK_DEPTH;
  const Index run = run_of(element, kr);
  const Index steps = ceil_div(lines.depth, kr);
  const bool from_bf16 = element == kLhsBlock && lines.element == kBf16;
  const uint32_t type = from_bf16 ? IREE_UK_FLAG_PACK_TYPE_BF16Q8 : format_of(element).pack_type;
  iree_uk_pack_params_t p = {.in_buffer = lines.data,
                             .in_offset = lines.offset,
                             .in_stride0 = lines.apart,
                             .in_stride1 = lines.along,
                             .out_buffer = to,
                             .out_offset = 0,
                             .out_stride0 = steps * width * run,
                             .out_stride1 = width * run,
                             .out_stride2 = run,
                             .out_stride3 = 1,
                             .in_size0 = lines.count,
                             .in_size1 = is_block(lines.element) ? steps * run : lines.depth,
                             .out_size0 = ceil_div(lines.count, width),
                             .out_size1 = steps,
                             .out_size2 = width,
                             .out_size3 = run,
                             .padding_value = 0,
                             .flags = type | IREE_UK_FLAG_LITERAL_STRIDES,
                             .cpu_data = nullptr};
  if (bits_of(element) == 4) {
    if (p.in_stride1 != 1 || ((p.in_offset | p.in_stride0 | p.in_size1) & 1) != 0)
      return pack_nibbles(p);
    Index* const counts[] = {&p.in_offset,   &p.in_stride0,  &p.in_size1, &p.out_stride0,
                             &p.out_stride1, &p.out_stride2, &p.out_size3};
    for (Index* nibbles : counts) *nibbles /= 2;
  }
  pack(p, cpu);
}

// Gives the sums of freshly quantised blocks the form that weights of this format need.
void restate_sums(Element rhs, LhsBlock* first, Index count) {
  const BlockFormat& format = block_format_of(rhs);
  for (LhsBlock* block = first; format.has_minimums && block < first + count; ++block)
    block->negated_sum = bits_as<int32_t>(static_cast<float>(block->negated_sum) * block->scale);
  for (LhsBlock* block = first; sums_hold_offset(block_index(rhs)) && block < first + count;
       ++block)
    block->negated_sum *= format.offset;
  for (LhsBlock* block = first; format.halves() == 2 && block < first + count; ++block) {
    // Sixteen values, each made unsigned, added as four 16-bit lanes and then across those.
    uint64_t lanes = 0;
    for (int at = 0; at < 16; at += 8) {
      const uint64_t bytes = load<uint64_t>(block->values + at) ^ 0x8080808080808080U;
      lanes += (bytes & 0x00FF00FF00FF00FFU) + (bytes >> 8 & 0x00FF00FF00FF00FFU);
    }
    const auto low = static_cast<int32_t>(16 * 128 - (lanes * 0x0001000100010001U >> 48));
    block->negated_sum = (block->negated_sum - low) << 16 | (low & 0xFFFF);
  }
}

// copy_lines, with the kernel's help where it has any.
void copy_for(const Kernel& kernel, const Lines& lines, Element element, Byte* to, Index pitch,
              CpuBits cpu) {
  // A step of a dot product is a whole vector, so its lines are one wide panel.
  if (kernel.layout != Layout::kColumns || kernel.transpose_words == nullptr ||
      bits_of(lines.element) != 32 || lines.apart != 1 || lines.along == 1 || lines.depth == 1)
    return copy_lines(lines, element, to, pitch, cpu);
  kernel.transpose_words(address_of(lines.data, lines.offset, 32), 4 * lines.along, lines.depth,
                         4 * lines.count, to, pitch / 4);
}

// Calls visit(offset, done, count) for each part of the range that lies along the last axis.
template <class Visit>
void for_each_run(const Axis (&axes)[3], Range range, Visit visit) {
  const Index line = range.first / axes[2].size;
  Index i = line / axes[1].size, j = line % axes[1].size, k = range.first % axes[2].size;
  for (Index done = 0, count = 0; done < range.count; done += count, k = 0) {
    count = least(axes[2].size - k, range.count - done);
    visit(i * axes[0].stride + j * axes[1].stride + k * axes[2].stride, done, count);
    if (++j == axes[1].size) j = 0, ++i;
  }
}

}  // namespace

// Values that are both strided and widened first go to the second half of their line, so that
// widening never overtakes them.
void copy_lines(const Lines& lines, Element element, Byte* to, Index pitch, CpuBits cpu) {
  const Index bytes = bits_of(lines.element) / 8;
  const Byte* from = address_of(lines.data, lines.offset, bits_of(lines.element));
  Loop down = {lines.count, lines.count > 1 ? lines.apart * bytes : 0, pitch};
  const Loop along = {lines.depth, lines.depth > 1 ? lines.along * bytes : bytes, bytes};
  const bool widens = element != lines.element;
  if (!widens || along.from != bytes) {
    Byte* const copy = to + (widens ? bytes * lines.depth : 0);
    if (along.from != bytes && lines.count * lines.depth <= kFewElements)
      movers_for(cpu).compact[floor_log2(static_cast<uint32_t>(bytes))](
          {from, copy, 0, 0, along, down});
    else
      copy_box(movers_for(cpu), {from, copy, bytes, {down, along, kOnce, kOnce}});
    if (!widens) return;
    from = copy;
    down.from = pitch;
  }
  const auto widen = rowwise_for(cpu).widen;
  if (down.from == bytes * lines.depth && pitch == 2 * down.from)
    return widen(lines.element, from, to, lines.count * lines.depth);
  for (Index line = 0; line < lines.count; ++line)
    widen(lines.element, from + line * down.from, to + line * pitch, lines.depth);
}

void copy_patches(const Patches& patches, Lines image, Range rows, Range depth, Element element,
                  Byte* to, Index pitch, CpuBits cpu) {
  for_each_run(patches.rows, rows, [&](Index row_offset, Index row, Index count) {
    for_each_run(patches.depth, depth, [&](Index offset, Index first, Index values) {
      copy_lines({image.data, image.offset + row_offset + offset, patches.rows[2].stride,
                  patches.depth[2].stride, count, values, image.element},
                 element, to + row * pitch + first * (bits_of(element) / 8), pitch, cpu);
    });
  });
}

void copy_lhs(const Kernel& kernel, const Lines& rows, Byte* to, CpuBits cpu) {
  if (kernel.lanes != 0)
    return copy_for(kernel, rows, kernel.lhs, to,
                    copied_lhs(kernel, to, rows.count, rows.depth, false).row, cpu);
  const Index height = least(rows.count, kernel.mr);
  pack_lines(rows, kernel.lhs, height, kernel.kr, to, cpu);
  if (!is_block(kernel.lhs)) return;
  restate_sums(traits_of(kernel.type).rhs, reinterpret_cast<LhsBlock*>(to),
               round_up(rows.count, height) * (rows.depth / IREE_UK_BLOCK_DEPTH));
}

void pack_rhs(const Kernel& kernel, Lines columns, Byte* to, CpuBits cpu) {
  const Index tile_bytes = steps_in(kernel, columns.depth) * kernel.rhs_tile_bytes;
  if (kernel.layout == Layout::kColumns)
    return copy_for(kernel, columns, columns.element, to, tile_bytes, cpu);
  if (kernel.transpose_words != nullptr && columns.along == 1) {
    const Index bytes = bits_of(columns.element) / 8;
    return kernel.transpose_words(address_of(columns.data, columns.offset * bytes, 8),
                                  columns.count > 1 ? columns.apart * bytes : 0, columns.count,
                                  columns.depth * bytes, to, kernel.nr);
  }
  const Index rest = kernel.lanes != 0 ? columns.count & (kernel.nr - 1) : 0;
  columns.count -= rest;
  if (columns.count > 0) pack_lines(columns, columns.element, kernel.nr, kernel.kr, to, cpu);
  if (rest == 0) return;
  to += (columns.count >> kernel.nr_shift) * tile_bytes;
  columns.offset += columns.count * columns.apart;
  columns.count = rest;
  pack_lines(columns, columns.element, align_up(rest, kernel.lanes), kernel.kr, to, cpu);
}

}  // namespace ukrt
