# How the core and the back ends are compiled.

# Asks the compiler, since a cross build need not set CMAKE_SYSTEM_PROCESSOR.
include(CheckCXXSourceCompiles)
function(ukrt_compiler_defines macro result)
  set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
  set(CMAKE_REQUIRED_QUIET ON)
  check_cxx_source_compiles("#ifndef ${macro}\n#error\n#endif" ${result})
endfunction()
ukrt_compiler_defines(__x86_64__ UKRT_IS_X86_64)
ukrt_compiler_defines(__aarch64__ UKRT_IS_ARM_64)
ukrt_compiler_defines(__AIE2__ UKRT_IS_AIE2)
if(UKRT_IS_X86_64)
  set(UKRT_ARCH x86_64)
elseif(UKRT_IS_ARM_64)
  set(UKRT_ARCH arm_64)
else()
  set(UKRT_ARCH generic)
endif()

# For all of the libraries' code, none of which needs the C++ runtime.
function(ukrt_library_options target)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}
                             ${PROJECT_SOURCE_DIR}/runtime/include)
  target_compile_options(${target} PRIVATE -fno-exceptions -fno-rtti -fno-threadsafe-statics
                         -fvisibility=hidden -ffunction-sections -fdata-sections
                         $<$<CXX_COMPILER_ID:GNU>:-fno-semantic-interposition>)
  # A parent project with no build type would otherwise get kernels that are not optimised.
  target_compile_options(${target} PRIVATE $<$<CONFIG:>:-O3>)
endfunction()

function(ukrt_freestanding_options target)
  ukrt_library_options(${target})
  target_compile_options(${target} PRIVATE
    -ffreestanding -fno-stack-protector -fno-strict-aliasing
    # Results must not depend on whether the compiler fuses, reorders or assumes away.
    -fno-fast-math -ffp-contract=off
    -Wno-psabi  # no vector crosses a file
    $<$<CXX_COMPILER_ID:GNU>:-fno-tree-loop-distribute-patterns -fno-tree-vectorize>
    # GCC 12 warns about its own intrinsics, which start from undefined vectors.
    $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized -Wno-uninitialized>
    $<$<CXX_COMPILER_ID:Clang,AppleClang>:-fno-vectorize -fno-slp-vectorize -Wno-pass-failed>)
  if(UKRT_ARCH STREQUAL arm_64)
    target_compile_options(${target} PRIVATE -ffixed-x18 -mno-outline-atomics)
  endif()
endfunction()

# Adds a back end's file, with the flags of its instruction set. Only libukrt links those in panels/.
function(ukrt_add_tier source)
  set(path ${CMAKE_CURRENT_SOURCE_DIR}/${source})
  set(target ukrt_objects)
  if(source MATCHES ^panels/)
    set(target ukrt_panels)
  endif()
  if(TARGET ${target})
    target_sources(${target} PRIVATE ${path})
    set_source_files_properties(${path} TARGET_DIRECTORY ${target} PROPERTIES COMPILE_OPTIONS "${ARGN}")
  endif()
endfunction()
