#include "runtime/host/cpu.h"

ukrt::CpuBits ukrt::detect_cpu() { return 0; }
