# Compiles device code for the host. The arguments after the target are ukrt_aie2_options's.
function(ukrt_aie2_on_model target)
  ukrt_aie2_options(${target} ${ARGN})
  # The time goes into the intrinsics, so inlining every register block would only slow the build.
  target_compile_options(${target} PRIVATE -O0
                         "SHELL:-include \"${CMAKE_CURRENT_FUNCTION_LIST_DIR}/intrinsics.h\"")
endfunction()

set(device ${PROJECT_SOURCE_DIR}/arch/aie2)
add_library(ukrt_aie2_kernels OBJECT ${device}/mm.cc ${device}/self_test.cc ${device}/struct_abi.cc
            ${PROJECT_SOURCE_DIR}/runtime/api/status.cc ${PROJECT_SOURCE_DIR}/runtime/check/overlap.cc)
ukrt_aie2_on_model(ukrt_aie2_kernels TYPES ${UKRT_AIE2_ALL_TYPES} SIZES 64x64x64)

add_library(ukrt_aie2_model SHARED counts.cc floats.cc model.cc $<TARGET_OBJECTS:ukrt_aie2_kernels>)
add_library(ukrt::aie2_model ALIAS ukrt_aie2_model)
target_include_directories(ukrt_aie2_model PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(ukrt_aie2_model PRIVATE -fvisibility=hidden -fno-fast-math $<$<CONFIG:Release>:-O2>)
target_link_libraries(ukrt_aie2_model PUBLIC ukrt_headers)
set_target_properties(ukrt_aie2_model PROPERTIES EXPORT_NAME aie2_model VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR})
install(TARGETS ukrt_aie2_model EXPORT ukrt COMPONENT ukrt)
