# The device build, which cmake/toolchains/peano.cmake leads to. docs/aie2.md explains the settings.
set(UKRT_AIE2_TYPES ${UKRT_AIE2_ALL_TYPES} CACHE STRING "The types to build kernels for")
set(UKRT_AIE2_SIZES 64x64x64 CACHE STRING "Sizes as MxNxK; names without a size have the first")
option(UKRT_AIE2_B_COL_MAJ "The three-pointer form takes b in column-major order" OFF)
if(DEFINED UKRT_AIE2_STRIDES)  # ignored, it would give callers that link and pass the wrong arguments
  message(FATAL_ERROR "UKRT_AIE2_STRIDES is not a setting: names with a size take no strides, and "
                      "the others take four. Check your calls, then pass -UUKRT_AIE2_STRIDES.")
endif()

set(CMAKE_POSITION_INDEPENDENT_CODE OFF)
add_compile_options(-fno-unroll-loops)  # program memory is scarce; the register block asks by pragma
set(settings TYPES ${UKRT_AIE2_TYPES} SIZES ${UKRT_AIE2_SIZES} B_COL_MAJ ${UKRT_AIE2_B_COL_MAJ})

add_library(ukrt_aie2 STATIC struct_abi.cc ${PROJECT_SOURCE_DIR}/runtime/api/status.cc
            ${PROJECT_SOURCE_DIR}/runtime/check/overlap.cc)
ukrt_aie2_options(ukrt_aie2 ${settings})
install(TARGETS ukrt_aie2)

# AIE compilers link with objects, by name.
foreach(name mm mm_three_pointer self_test)
  set(object ${PROJECT_BINARY_DIR}/lib/${name}.o)
  add_library(ukrt_${name} OBJECT ${name}.cc)
  ukrt_aie2_options(ukrt_${name} ${settings})
  add_custom_command(OUTPUT ${object} DEPENDS ukrt_${name} $<TARGET_OBJECTS:ukrt_${name}>
                     COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_OBJECTS:ukrt_${name}> ${object})
  add_custom_target(ukrt_${name}_object ALL DEPENDS ${object})
  install(FILES ${object} TYPE LIB)
endforeach()

ukrt_install_headers(aie2.h)
