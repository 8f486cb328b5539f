#include "runtime/host/panel.h"

constexpr const ukrt::PanelKernel* ukrt::kPanelKernels[] = {nullptr};
