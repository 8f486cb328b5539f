#include "arch/x86_64/panels/list.h"

namespace ukrt {

constexpr const PanelKernel* kPanelKernels[] = {
    &kF32Panels,         &kBf16Panels,    &kS8Panels,      &kU8S8Panels,     &kF16Panels,
    &kWidenedBf16Panels, &kAvx2F32Panels, &kAvx2F16Panels, &kAvx2Bf16Panels, nullptr};

}  // namespace ukrt
