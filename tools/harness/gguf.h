// GGUF's blocks, read one weight at a time. Nothing here comes from the library.
#pragma once

#include "tools/harness/elements.h"

namespace harness {

// A weight is their sum. They are kept apart, since error bounds count the size of each.
struct GgufWeight {
  double scaled, minimum;
};

// Weight i of a block whose bytes lie `stride` apart.
GgufWeight read_gguf(Element format, const uint8_t* block, Index stride, int i);

// A random value for this byte of a block, such that its scales are of ordinary size.
uint32_t random_gguf_byte(Element format, Index at, Random& random);

}  // namespace harness
