// Moves GGUF blocks into the tiles of block_format.h, and back.
#pragma once

#include "runtime/gemm/source.h"

namespace ukrt {

// The last tile is padded with zeros.
void pack_gguf(const Lines& columns, Index n0, Byte* tiles);
// Writes through `columns.data`.
void unpack_gguf(const Byte* tiles, Index n0, const Lines& columns);

}  // namespace ukrt
