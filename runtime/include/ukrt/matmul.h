/* Whole matrix products on plain matrices, in libukrt. docs/matmul.md has more.
 *
 *     out = clamp(a * b + bias + the old out if accumulating)
 *
 * Types, error bounds and statuses are those of ukrt/ukernel.h. Results do not depend on the thread
 * count. Any thread may call, as may a child after fork. An `out` that shares an element with an
 * input is refused. */
#ifndef UKRT_MATMUL_H_
#define UKRT_MATMUL_H_

#include "ukrt/ukernel.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Element (i, j) is at data + i * row_stride + j * column_stride. Strides count elements, and may
 * be negative. A zero that would repeat rows or columns needs IREE_UK_FLAG_LITERAL_STRIDES. */
typedef struct ukrt_matrix_t {
  const void* data;
  iree_uk_index_t row_stride, column_stride;
} ukrt_matrix_t;

typedef struct ukrt_output_t {
  void* data;
  iree_uk_index_t row_stride, column_stride;
} ukrt_output_t;

/* A k x n matrix in this CPU's tiles. It is immutable, and holds its own copy of the values. */
typedef struct ukrt_weights_t ukrt_weights_t;

/* `flags` is an mmt4d type. For the block-scaled types, column j of `b` is a row of GGUF blocks
 * that starts j * column_stride bytes in, and row_stride is 1. */
UKRT_API int ukrt_weights_create(uint32_t flags, ukrt_matrix_t b, iree_uk_index_t k,
                                 iree_uk_index_t n, const uint64_t* cpu_data,
                                 ukrt_weights_t** weights);
/* Writes the values that the weights were made from to `b`, which is described as it was then. */
UKRT_API int ukrt_weights_unpack(const ukrt_weights_t* weights, ukrt_output_t b);
UKRT_API size_t ukrt_weights_size(const ukrt_weights_t* weights);
UKRT_API void ukrt_weights_destroy(ukrt_weights_t* weights);

/* Calls task(argument, i) for each i below count, on any threads, and returns when all are done. */
typedef void (*ukrt_parallel_for_t)(void* context, void (*task)(void* argument, size_t i),
                                    void* argument, size_t count);

/* Beside an mmt4d type, ACCUMULATE, ROUND_EACH_STEP and LITERAL_STRIDES: */
#define UKRT_MATMUL_FLAG_CLAMP 0x100000U
/* For the block-scaled types: `a` holds bf16, not f32. */
#define UKRT_MATMUL_FLAG_A_IS_BF16 0x200000U

/* Zero is the default for every field after `flags`. */
typedef struct ukrt_matmul_params_t {
  ukrt_matrix_t a;   /* m x k */
  ukrt_matrix_t b;   /* k x n; not used if there are weights */
  ukrt_output_t out; /* m x n */
  iree_uk_index_t m, n, k;
  uint32_t flags;
  int32_t threads; /* at most this many; 0 for as many as the process may run on */
  const ukrt_weights_t* weights;
  const void* bias;             /* n contiguous f32, or s32 for the integer types */
  double clamp_low, clamp_high; /* with UKRT_MATMUL_FLAG_CLAMP; give both, if only as infinities */
  ukrt_parallel_for_t parallel_for; /* NULL for ukrt's own pool */
  void* parallel_for_context;
  void* workspace; /* NULL to allocate what is needed */
  size_t workspace_size;
  const uint64_t* cpu_data;
} ukrt_matmul_params_t;

UKRT_API int ukrt_matmul(const ukrt_matmul_params_t* params);

/* `count` products, whose matrices lie these many elements apart. A zero shares a matrix. */
typedef struct ukrt_batch_t {
  iree_uk_index_t count, a_stride, b_stride, out_stride;
} ukrt_batch_t;

UKRT_API int ukrt_matmul_batch(const ukrt_matmul_params_t* params, ukrt_batch_t batch);

/* Enough workspace for any product with this `threads`. It follows the size of the L2 cache. */
UKRT_API size_t ukrt_matmul_workspace_size(int32_t threads);

#ifdef __cplusplus
}
#endif

#endif /* UKRT_MATMUL_H_ */
