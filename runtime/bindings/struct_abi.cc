// The four ops of ukrt/ukernel.h.
#include "runtime/bindings/default_cpu.h"
#include "runtime/core/ops.h"

int iree_uk_mmt4d(const iree_uk_mmt4d_params_t* params) {
  if (params == nullptr) return IREE_UK_STATUS_NULL_POINTER;
  return ukrt::mmt4d(*params, ukrt::cpu_of(params->cpu_data));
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
