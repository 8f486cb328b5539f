#include "ukrt/ukernel.h"

const char* iree_uk_status_string(int status) {
  switch (status) {
    case IREE_UK_STATUS_OK:
      return "success";
    case IREE_UK_STATUS_NULL_POINTER:
      return "the parameters, or a buffer that the call would touch, are null";
    case IREE_UK_STATUS_UNKNOWN_TYPE:
      return "the low byte of flags is not a type that this op takes";
    case IREE_UK_STATUS_UNKNOWN_FLAGS:
      return "flags has a bit that this op does not take";
    case IREE_UK_STATUS_NEGATIVE_SIZE:
      return "a size is negative";
    case IREE_UK_STATUS_SIZE_TOO_LARGE:
      return "M, N or K is 2^31 or more";
    case IREE_UK_STATUS_BAD_TILE:
      return "a tile size is outside 1 to 32767";
    case IREE_UK_STATUS_REACH_OVERFLOW:
      return "an operand's offset, sizes and strides reach beyond the address space";
    case IREE_UK_STATUS_TILES_DO_NOT_COVER:
      return "the tiles do not cover the matrix";
    case IREE_UK_STATUS_SPLIT_BYTE:
      return "a 4-bit operand needs an inner dimension of stride 1 and even size, an even offset "
             "and even other strides";
    case IREE_UK_STATUS_OUTPUT_OVERLAPS:
      return "the output's strides make it overlap itself";
    case IREE_UK_STATUS_BAD_BLOCK_LAYOUT:
      return "a block-scaled type needs whole, contiguous blocks of 32, contiguous rhs tiles and "
             "output rows, and an N0 of 8 or 16; a GGUF b is {blocks, 1, bytes in a row of blocks}";
    case IREE_UK_STATUS_BAD_PART:
      return "the part is not between 0 and the number of parts";
    case IREE_UK_STATUS_UNSUPPORTED:
      return "this build has no kernel for the type, tile, strides or flags";
    case IREE_UK_STATUS_MISALIGNED:
      return "an address or stride is not aligned for this processor's vectors";
    case IREE_UK_STATUS_OUT_OF_MEMORY:
      return "memory could not be allocated";
    case IREE_UK_STATUS_WORKSPACE_TOO_SMALL:
      return "the workspace is smaller than ukrt_matmul_workspace_size asks for";
    case IREE_UK_STATUS_WEIGHTS_MISMATCH:
      return "the weights were packed for another type, shape or CPU, or the batch has a b_stride";
    case IREE_UK_STATUS_BAD_CLAMP:
      return "the clamp's bounds are NaN, both zero, given without UKRT_MATMUL_FLAG_CLAMP, or hold "
             "no value of the output's type between them";
    case IREE_UK_STATUS_ZERO_STRIDE:
      return "a stride of zero would repeat an input's rows or columns: set it, or pass "
             "IREE_UK_FLAG_LITERAL_STRIDES to broadcast";
    case IREE_UK_STATUS_OUTPUT_IS_INPUT:
      return "the output or the workspace shares memory with another operand";
    default:
      return "unknown status";
  }
}
