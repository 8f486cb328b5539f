#include "ukrt/ukernel.h"

const char* iree_uk_status_string(int status) {
  // In the order of the statuses.
  // NOLINTBEGIN(bugprone-suspicious-missing-comma): the count is checked
  static constexpr const char* kSentences[] = {
      "success",
      "the parameters, or a buffer that the call would touch, are null",
      "the low byte of flags is not a type that this op takes",
      "flags has a bit that this op does not take",
      "a size is negative",
      "M, N or K is 2^31 or more",
      "a tile size is outside 1 to 32767",
      "an operand's offset, sizes and strides reach beyond the address space",
      "the tiles do not cover the matrix",
      "a 4-bit operand needs an inner dimension of stride 1 and even size, an even offset "
      "and even other strides",
      "the output's strides make it overlap itself",
      "a block-scaled type needs whole, contiguous blocks of 32 or 256, contiguous rhs tiles and "
      "output rows, and an N0 of 8 or 16; a GGUF b is {blocks, 1, bytes in a row of blocks}",
      "the part is not between 0 and the number of parts",
      "this build has no kernel for the type, tile, strides or flags",
      "an address or stride is not aligned for this processor's vectors",
      "memory could not be allocated",
      "the workspace is smaller than ukrt_matmul_workspace_size asks for",
      "the weights were packed for another type, shape or CPU, or the batch has a b_stride",
      "the clamp's bounds are NaN, both zero, given without UKRT_MATMUL_FLAG_CLAMP, or hold "
      "no value of the output's type between them",
      "a stride of zero would repeat an input's rows or columns: set it, or pass "
      "IREE_UK_FLAG_LITERAL_STRIDES to broadcast",
      "the output or the workspace shares memory with another operand",
      "the epilogue has a count that is not 1, the size or the size times the batch, two biases "
      "for floats, or a field that does not suit its types: see docs/matmul.md"};
  // NOLINTEND(bugprone-suspicious-missing-comma)
  constexpr int kCount = sizeof(kSentences) / sizeof(*kSentences);
  static_assert(kCount == IREE_UK_STATUS_BAD_EPILOGUE + 1);
  return status >= 0 && status < kCount ? kSentences[status] : "unknown status";
}
