// Stands in for cpuinfo, which Debian ships only as a shared library. It fails to start, so ukrt
// asks it nothing more.
#include <cstdlib>

extern "C" {
bool cpuinfo_initialize() { return false; }
void cpuinfo_get_processor() { std::abort(); }
}
