// The four ops of ukrt/ukernel.h on AIE2, and the list of its kernels. cpu_data is not read.
#include "aie2_config.h"
#include "arch/aie2/mmt4d.h"
#include "arch/aie2/pack.h"

namespace ukrt::aie2 {
namespace {

template <Type... Types>
constexpr iree_uk_kernel_t kKernels[sizeof...(Types)] = {
    {"aie2",
     0,
     traits_of(Types).flags,
     {Op<Types>::kRows, Op<Types>::kCols, Op<Types>::kDepth}}...};

}  // namespace
}  // namespace ukrt::aie2

using namespace ukrt;

int iree_uk_mmt4d(const iree_uk_mmt4d_params_t* p) {
  return p == nullptr ? IREE_UK_STATUS_NULL_POINTER : aie2::mmt4d<UKRT_AIE2_TYPES>(*p);
}

int iree_uk_pack(const iree_uk_pack_params_t* p) {
  if (p == nullptr) return IREE_UK_STATUS_NULL_POINTER;
  return aie2::move_tiles(tiling_of(*p), p->flags, true, static_cast<uint32_t>(p->padding_value));
}

int iree_uk_unpack(const iree_uk_unpack_params_t* p) {
  if (p == nullptr) return IREE_UK_STATUS_NULL_POINTER;
  return aie2::move_tiles(tiling_of(*p), p->flags, false, 0);
}

int iree_uk_fill(const iree_uk_fill_params_t* p) {
  return p == nullptr ? IREE_UK_STATUS_NULL_POINTER : aie2::fill(*p);
}

size_t iree_uk_mmt4d_kernels(iree_uk_kernel_t* kernels, size_t capacity) {
  size_t count = 0;
  for (const iree_uk_kernel_t& kernel : aie2::kKernels<UKRT_AIE2_TYPES>) {
    if (kernels != nullptr && count < capacity) kernels[count] = kernel;
    ++count;
  }
  return count;
}
