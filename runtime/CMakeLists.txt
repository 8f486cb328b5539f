set(arch ${PROJECT_SOURCE_DIR}/arch)

# The core, compiled once for every library.
add_library(ukrt_objects OBJECT)
ukrt_freestanding_options(ukrt_objects)
# The whole matmul: the tiers' kernels of any size, and what drives them.
add_library(ukrt_any_size OBJECT gemm/arrange.cc gemm/gguf.cc gemm/product.cc gemm/source.cc)
ukrt_freestanding_options(ukrt_any_size)
target_compile_definitions(ukrt_any_size PRIVATE UKRT_ANY_SIZE)
# A tier's file also holds the ops of its tiles, which this half leaves unused.
target_compile_options(ukrt_any_size PRIVATE -Wno-unused)
# Tuned for no x86 in particular, GCC clears small structs with `rep` and keeps spare integers in
# vector registers. Both are slow on every core, and small products show it.
set(ukrt_tuning $<$<AND:$<BOOL:${UKRT_IS_X86_64}>,$<CXX_COMPILER_ID:GNU>>:-mtune=icelake-server>)
target_compile_options(ukrt_any_size PRIVATE ${ukrt_tuning})
if(NOT UKRT_ARCH STREQUAL generic)
  add_subdirectory(${arch}/${UKRT_ARCH} ${PROJECT_BINARY_DIR}/arch/${UKRT_ARCH})
endif()
add_subdirectory(${arch}/generic ${PROJECT_BINARY_DIR}/arch/generic)
ukrt_list_tiers(ukrt_objects kTiers)
ukrt_list_tiers(ukrt_any_size kMatmulTiers)
target_sources(ukrt_objects PRIVATE ${arch}/${UKRT_ARCH}/baseline.cc api/mmt4d.cc check/overlap.cc
  gemm/gather.cc gemm/plan.cc kernel/select.cc move/copy.cc move/pack.cc move/pack_blocks.cc)

# This code is mostly branches, which -O3 only makes longer.
set_source_files_properties(api/mmt4d.cc check/overlap.cc gemm/gather.cc gemm/plan.cc move/pack_blocks.cc
  PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release,>:-O2>)

add_library(ukrt_headers INTERFACE)
target_include_directories(ukrt_headers INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(ukrt_headers PROPERTIES EXPORT_NAME headers)
target_compile_definitions(ukrt_headers INTERFACE $<BUILD_INTERFACE:UKRT_SYMBOL_PREFIX=${UKRT_SYMBOL_PREFIX}>)

add_library(ukrt_struct_abi OBJECT api/struct_abi.cc api/queries.cc api/status.cc)
ukrt_freestanding_options(ukrt_struct_abi)
target_link_libraries(ukrt_struct_abi PRIVATE ukrt_headers)

add_library(ukrt_adapter OBJECT api/iree_adapter.cc api/iree_conv.cc)
ukrt_freestanding_options(ukrt_adapter)
add_library(ukrt_iree_product OBJECT api/iree_product.cc)
ukrt_freestanding_options(ukrt_iree_product)
target_compile_options(ukrt_iree_product PRIVATE ${ukrt_tuning})

foreach(target ukrt_objects ukrt_any_size ukrt_struct_abi ukrt_adapter ukrt_iree_product)
  target_compile_options(${target} PRIVATE -include ${CMAKE_CURRENT_SOURCE_DIR}/local_libc.h)
endforeach()

# Adds the library ukrt::<name>, in a file named after `file`.
function(ukrt_add_library name file kind)
  add_library(ukrt_${name} ${kind} $<TARGET_OBJECTS:ukrt_objects> ${ARGN})
  add_library(ukrt::${name} ALIAS ukrt_${name})
  target_link_libraries(ukrt_${name} PUBLIC ukrt_headers)
  set_target_properties(ukrt_${name} PROPERTIES OUTPUT_NAME ${file} EXPORT_NAME ${name})
  if(kind STREQUAL SHARED)
    set_target_properties(ukrt_${name} PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
    # A jump through the PLT shows in the shortest calls.
    target_link_options(ukrt_${name} PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:-Bsymbolic-functions,--gc-sections>)
  endif()
  install(TARGETS ukrt_${name} EXPORT ukrt COMPONENT ukrt)
endfunction()
install(TARGETS ukrt_headers EXPORT ukrt)

ukrt_add_library(core ukrt_core STATIC $<TARGET_OBJECTS:ukrt_struct_abi> api/baseline_cpu.cc)
ukrt_freestanding_options(ukrt_core)
ukrt_add_library(iree ukrt_iree STATIC $<TARGET_OBJECTS:ukrt_adapter>
                 $<TARGET_OBJECTS:ukrt_iree_product> $<TARGET_OBJECTS:ukrt_any_size>)
get_property(has_shared_libraries GLOBAL PROPERTY TARGET_SUPPORTS_SHARED_LIBS)
if(has_shared_libraries)
  ukrt_add_library(iree_shared ukrt_iree SHARED $<TARGET_OBJECTS:ukrt_adapter>)
endif()

if(NOT UKRT_CORE_ONLY)
  add_subdirectory(host)
endif()
option(UKRT_PYTHON "Build the Python module, as pip does" OFF)
if(UKRT_PYTHON)
  add_subdirectory(api/python)
endif()
