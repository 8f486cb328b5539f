// Panels on vdpbf16ps.
#include "arch/x86_64/bf16_op.h"
#include "arch/x86_64/panels/list.h"
#include "runtime/host/panel_kernel.h"

namespace ukrt {

constexpr PanelKernel kBf16Panels = panel_kernel<Bf16Op, 2>(Type::kBf16, kAvx512Bf16Bits);

}  // namespace ukrt
