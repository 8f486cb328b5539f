// Panels for floats on AVX2.
#include "arch/x86_64/avx2.h"
#include "arch/x86_64/panels/list.h"
#include "runtime/host/panel_kernel.h"

namespace ukrt {

constexpr PanelKernel kAvx2F32Panels = panel_kernel<F32Op<Avx2>, 1>(Type::kF32, kAvx2Bits);
constexpr PanelKernel kAvx2F16Panels = panel_kernel<WidenedOp<Avx2, F16>, 1>(Type::kF16, kAvx2Bits);
constexpr PanelKernel kAvx2Bf16Panels =
    panel_kernel<WidenedOp<Avx2, Bf16>, 1>(Type::kBf16, kAvx2Bits);

}  // namespace ukrt
