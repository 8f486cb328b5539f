// Panels on vpdpbusd.
#include "arch/x86_64/byte_ops.h"
#include "arch/x86_64/panels/list.h"
#include "runtime/host/panel_kernel.h"

namespace ukrt {

constexpr PanelKernel kS8Panels = panel_kernel<S8Op, 4>(Type::kS8, kAvx512VnniBits);
constexpr PanelKernel kU8S8Panels = panel_kernel<U8S8Op, 4>(Type::kU8S8, kAvx512VnniBits);

}  // namespace ukrt
