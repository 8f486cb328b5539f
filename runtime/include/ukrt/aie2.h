/* The strided entry points that AIE compilers call, for a size fixed at build time. docs/aie2.md
 * has the layouts, and iree-amd-aie's names, which take no strides. They return nothing, so on bad
 * input they stop the core, before they write. */
#ifndef UKRT_AIE2_H_
#define UKRT_AIE2_H_

#include <stdbool.h>

#include "ukrt/ukernel.h"

#ifdef UKRT_AIE2_STRIDES
#error "UKRT_AIE2_STRIDES is not a setting: these functions always take four strides"
#endif

/* The parameters of one 6-D buffer, after its element type. Offsets and strides count elements.
 * stride2 and stride3 lead from tile to tile, and may be zero only along a single tile. */
#define UKRT_AIE2_BUFFER(x)                                                              \
  *x, int64_t x##_offset, int64_t x##_stride0, int64_t x##_stride1, int64_t x##_stride2, \
      int64_t x##_stride3

#define UKRT_AIE2_MATMUL_BUFFERS \
  const void UKRT_AIE2_BUFFER(a), const void UKRT_AIE2_BUFFER(b), void UKRT_AIE2_BUFFER(c)

/* c += a * b; its twin, which overwrites c unless `accumulate` is set; and c = 0. */
#define UKRT_AIE2_DECLARE(types)                                                 \
  UKRT_API void matmul_##types(UKRT_AIE2_MATMUL_BUFFERS);                        \
  UKRT_API void matmul_##types##_acc(UKRT_AIE2_MATMUL_BUFFERS, bool accumulate); \
  UKRT_API void zero_##types(void UKRT_AIE2_BUFFER(c))

#ifdef __cplusplus
extern "C" {
#endif

UKRT_AIE2_DECLARE(bf16_bf16);
UKRT_AIE2_DECLARE(bf16_f32);
UKRT_AIE2_DECLARE(i8_i32);
UKRT_AIE2_DECLARE(i8i4_i32);
UKRT_AIE2_DECLARE(i16_i32);

/* Each has the tile of the first type in the build with this output: for i32, by default, 4x8. */
UKRT_API void zero_bf16(void UKRT_AIE2_BUFFER(c));
UKRT_API void zero_f32(void UKRT_AIE2_BUFFER(c));
UKRT_API void zero_i32(void UKRT_AIE2_BUFFER(c));

/* Checks the three functions of each type in the build against scalar code. Returns 0, or the
 * place in UKRT_AIE2_TYPES, from 1, of the first that is wrong. The arguments are scratch space of
 * 2*M*K, 2*K*N and 4*M*N bytes, aligned to 32. */
UKRT_API int ukrt_aie2_self_test(void* a, void* b, void* c);

#ifdef __cplusplus
}
#endif

#endif /* UKRT_AIE2_H_ */
