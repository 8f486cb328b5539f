// Panels for floats on AVX-512.
#include "arch/x86_64/avx512.h"
#include "arch/x86_64/panels/list.h"
#include "runtime/host/panel_kernel.h"

namespace ukrt {

constexpr PanelKernel kF32Panels = panel_kernel<F32Op<Avx512>, 1>(Type::kF32, kAvx512Bits);
constexpr PanelKernel kF16Panels = panel_kernel<WidenedOp<Avx512, F16>, 1>(Type::kF16, kAvx512Bits);
constexpr PanelKernel kWidenedBf16Panels =
    panel_kernel<WidenedOp<Avx512, Bf16>, 1>(Type::kBf16, kAvx512Bits);

}  // namespace ukrt
