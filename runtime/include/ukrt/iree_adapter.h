/* What libukrt_iree exports: the entry points that IREE's compiler and IREE's own tests call.
 *
 * These share names with ukrt/ukernel.h but not signatures, so one file cannot include both. One
 * program can link both, unless libukrt was built with an empty UKRT_SYMBOL_PREFIX.
 *
 * Flags and cpu_data are IREE's. A zero stride means broadcast. IREE drops return values, so bad
 * input traps. 16-bit outputs round after every step unless SKIP_INTERMEDIATE_ROUNDINGS is set. */
#ifndef UKRT_IREE_ADAPTER_H_
#define UKRT_IREE_ADAPTER_H_

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

int iree_uk_mmt4d(const void* lhs_buffer, intptr_t lhs_offset, intptr_t lhs_stride0,
                  const void* rhs_buffer, intptr_t rhs_offset, intptr_t rhs_stride0,
                  void* out_buffer, intptr_t out_offset, intptr_t out_stride0, intptr_t M,
                  intptr_t N, intptr_t K, int32_t M0, int32_t N0, int32_t K0, uint32_t flags,
                  const uint64_t* cpu_data);

/* 1 if a kernel written for this processor takes the tile in place, else 0. */
uint32_t iree_uk_mmt4d_info(int32_t M0, int32_t N0, int32_t K0, uint32_t flags,
                            const uint64_t* cpu_data);

int iree_uk_pack(const void* in_buffer, intptr_t in_offset, intptr_t in_stride0,
                 intptr_t in_stride1, void* out_buffer, intptr_t out_offset, intptr_t out_stride0,
                 intptr_t out_stride1, intptr_t in_size0, intptr_t in_size1, intptr_t out_size0,
                 intptr_t out_size1, intptr_t out_size2, intptr_t out_size3, uint64_t padding_value,
                 uint32_t flags, const uint64_t* cpu_data);

int iree_uk_unpack(const void* in_buffer, intptr_t in_offset, intptr_t in_stride0,
                   intptr_t in_stride1, void* out_buffer, intptr_t out_offset, intptr_t out_stride0,
                   intptr_t out_stride1, intptr_t in_size0, intptr_t in_size1, intptr_t in_size2,
                   intptr_t in_size3, intptr_t out_size0, intptr_t out_size1, uint32_t flags,
                   const uint64_t* cpu_data);

/* The same calls on IREE's structs, whose fields are the arguments above in order. */
typedef struct ukrt_iree_mmt4d_params_t {
  const void* lhs_buffer;
  intptr_t lhs_offset, lhs_stride0;
  const void* rhs_buffer;
  intptr_t rhs_offset, rhs_stride0;
  void* out_buffer;
  intptr_t out_offset, out_stride0;
  intptr_t M, N, K;
  int32_t M0, N0, K0;
  uint32_t flags;
  const uint64_t* cpu_data;
} ukrt_iree_mmt4d_params_t;

typedef struct ukrt_iree_pack_params_t {
  const void* in_buffer;
  intptr_t in_offset, in_stride0, in_stride1;
  void* out_buffer;
  intptr_t out_offset, out_stride0, out_stride1;
  intptr_t in_size0, in_size1;
  intptr_t out_size0, out_size1, out_size2, out_size3;
  uint64_t padding_value;
  uint32_t flags;
  const uint64_t* cpu_data;
} ukrt_iree_pack_params_t;

typedef struct ukrt_iree_unpack_params_t {
  const void* in_buffer;
  intptr_t in_offset, in_stride0, in_stride1;
  void* out_buffer;
  intptr_t out_offset, out_stride0, out_stride1;
  intptr_t in_size0, in_size1, in_size2, in_size3;
  intptr_t out_size0, out_size1;
  uint32_t flags;
  const uint64_t* cpu_data;
} ukrt_iree_unpack_params_t;

void iree_uk_mmt4d_p(const ukrt_iree_mmt4d_params_t* params);
uint32_t iree_uk_mmt4d_info_p(const ukrt_iree_mmt4d_params_t* params);
void iree_uk_pack_p(const ukrt_iree_pack_params_t* params);
void iree_uk_unpack_p(const ukrt_iree_unpack_params_t* params);

#ifdef __cplusplus
}
#endif

#endif /* UKRT_IREE_ADAPTER_H_ */
