# What tools/ci/bochs runs: a ROM that stands in for Linux, and the self-test as a static program.
enable_language(ASM)

add_executable(ukrt_bochs_rom boot.S loader.cc system_calls.cc)
target_include_directories(ukrt_bochs_rom PRIVATE ${PROJECT_SOURCE_DIR})
# System calls must leave the program's vector registers alone.
target_compile_options(ukrt_bochs_rom PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-mgeneral-regs-only
  -ffreestanding -fno-exceptions -fno-pic -fno-stack-protector>)
set(layout ${CMAKE_CURRENT_SOURCE_DIR}/rom.ld)
target_link_options(ukrt_bochs_rom PRIVATE -nostdlib -static -T ${layout}
  LINKER:--build-id=none,--oformat=binary)
set_target_properties(ukrt_bochs_rom PROPERTIES POSITION_INDEPENDENT_CODE OFF LINK_DEPENDS ${layout})

add_executable(ukrt_bochs_test no_cpuinfo.cc self_test.cc)
target_include_directories(ukrt_bochs_test PRIVATE ${PROJECT_SOURCE_DIR})
# By file, since the targets would bring shared libraries with them.
target_link_libraries(ukrt_bochs_test PRIVATE -static ukrt_headers $<TARGET_FILE:ukrt_harness>
  $<TARGET_FILE:ukrt_static> -pthread)
add_dependencies(ukrt_bochs_test ukrt_harness ukrt_static)
