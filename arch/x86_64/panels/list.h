#pragma once

#include "arch/x86_64/tiers.h"
#include "runtime/host/panel.h"

namespace ukrt {

extern const PanelKernel kBf16Panels, kS8Panels, kU8S8Panels, kF32Panels, kF16Panels,
    kWidenedBf16Panels, kAvx2F32Panels, kAvx2F16Panels, kAvx2Bf16Panels;

}  // namespace ukrt
