# AArch64 Linux, with Debian's toolchain and the packages that aarch64-sysroot.sh unpacks. Tests run
# under qemu-user, on the CPU that the QEMU_CPU environment variable names.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)

set(triple aarch64-linux-gnu)
if(NOT CMAKE_CXX_COMPILER)
  set(CMAKE_C_COMPILER ${triple}-gcc)
  set(CMAKE_CXX_COMPILER ${triple}-g++)
endif()
# Only Clang reads these.
set(CMAKE_C_COMPILER_TARGET ${triple})
set(CMAKE_CXX_COMPILER_TARGET ${triple})

get_filename_component(packages ${CMAKE_CURRENT_LIST_DIR}/../../build/aarch64-packages ABSOLUTE)
list(APPEND CMAKE_FIND_ROOT_PATH ${packages})
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
foreach(kind LIBRARY INCLUDE PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()

# QEMU falls back to the host's own files, so this holds on an AArch64 host too.
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -L /usr/${triple})
