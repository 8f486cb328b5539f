# An example of a target with no operating system and no C library.
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_CXX_COMPILER clang++-22)
set(CMAKE_CXX_COMPILER_TARGET riscv64-unknown-elf)
set(CMAKE_CXX_FLAGS_INIT "-march=rv64gc -ffreestanding -nostdlibinc")
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
