# Builds for AIE2 (AMD's NPU1) with Peano, the llvm-aie compiler. See docs/aie2.md.
set(PEANO_INSTALL_DIR "$ENV{PEANO_INSTALL_DIR}" CACHE PATH "The folder that holds Peano's bin/clang++")
if(NOT EXISTS "${PEANO_INSTALL_DIR}/bin/clang++")
  message(FATAL_ERROR "Set PEANO_INSTALL_DIR to the folder that holds Peano's bin/clang++")
endif()
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES PEANO_INSTALL_DIR)

set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_SYSTEM_PROCESSOR aie2)
set(CMAKE_CXX_COMPILER "${PEANO_INSTALL_DIR}/bin/clang++")
set(CMAKE_CXX_COMPILER_TARGET aie2-none-unknown-elf)
set(CMAKE_CXX_FLAGS_INIT -fstack-size-section)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "What AMD's own kernels are built with")
# Only an AIE compiler has the linker script for a core.
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
set(UKRT_CORE_ONLY ON CACHE BOOL "Nothing that needs an OS")
