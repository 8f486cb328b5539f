// Copies of a plain matrix in the form that a kernel reads. Each serves the lhs and the rhs alike:
// a line is a row of the one or a column of the other.
#pragma once

#include "runtime/gemm/split.h"
#include "runtime/kernel/kernel.h"

namespace ukrt {

// `count` lines of `depth` values. Element (line, i) is at offset + line * apart + i * along, where
// i counts bytes if the values are in blocks.
struct Lines {
  const void* data;
  Index offset, apart, along;
  Index count, depth;
  Element element;
};

struct Axis {
  Index size, stride;
};

// An lhs whose rows and depth each run over three axes, outermost first. For a convolution those
// are the output's pixels and the filter's window.
struct Patches {
  Axis rows[3], depth[3];
};

// Makes each line contiguous, `pitch` bytes from the last, and converts it to `element`.
void copy_lines(const Lines& lines, Element element, Byte* to, Index pitch, CpuBits cpu);

// The same for part of such an lhs. Only the image's data, offset and element are read.
void copy_patches(const Patches& patches, Lines image, Range rows, Range depth, Element element,
                  Byte* to, Index pitch, CpuBits cpu);

// Makes the rows what copied_lhs describes.
void copy_lhs(const Kernel& kernel, const Lines& rows, Byte* to, CpuBits cpu);

// Makes the columns what the kernel's use_packed_rhs describes.
void pack_rhs(const Kernel& kernel, Lines columns, Byte* to, CpuBits cpu);

namespace {

// A copy of an lhs is row-major, or else `in_tiles` that are no taller than it is. Its rows are
// padded to whole steps, unless a step is one word.
UKRT_INLINE Job::Lhs copied_lhs(const Kernel& kernel, const Byte* copy, Index rows, Index depth,
                                bool in_tiles) {
  const Index step = kernel.lhs_row_bytes, height = least(rows, kernel.mr);
  const Index row = kernel.lanes > 1 && !kernel.has_matrix_unit ? depth * kernel.lhs_bytes
                                                                : steps_in(kernel, depth) * step;
  if (!in_tiles) return {copy, height * row, step, row};
  // Each group of a super-block is a tile of its own.
  return {copy, height * row, height * step, is_block(kernel.lhs) ? Index{sizeof(LhsBlock)} : step};
}

}  // namespace
}  // namespace ukrt
