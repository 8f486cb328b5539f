// The four ops of ukrt/ukernel.h.
#include "runtime/api/ops.h"

int iree_uk_mmt4d(const iree_uk_mmt4d_params_t* params) {
  if (params == nullptr) return IREE_UK_STATUS_NULL_POINTER;
  const ukrt::CpuBits cpu = ukrt::cpu_of(params->cpu_data);
  if (ukrt::try_small_dense_mmt4d(*params, cpu)) return ukrt::kOk;
  return ukrt::mmt4d_of_any_layout(*params, cpu, ukrt::known_caches());
}

int iree_uk_pack(const iree_uk_pack_params_t* params) {
  if (params == nullptr) return IREE_UK_STATUS_NULL_POINTER;
  return ukrt::pack(*params, ukrt::cpu_of(params->cpu_data));
}

int iree_uk_unpack(const iree_uk_unpack_params_t* params) {
  if (params == nullptr) return IREE_UK_STATUS_NULL_POINTER;
  return ukrt::unpack(*params, ukrt::cpu_of(params->cpu_data));
}

int iree_uk_fill(const iree_uk_fill_params_t* params) {
  if (params == nullptr) return IREE_UK_STATUS_NULL_POINTER;
  return ukrt::fill(*params, ukrt::cpu_of(params->cpu_data));
}
