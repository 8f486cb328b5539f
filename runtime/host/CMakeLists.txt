add_library(ukrt_host OBJECT cpu.cc os.cc share.cc thread_pool.cc weights.cc ../api/matmul.cc
            ../check/epilogue_call.cc ../check/matmul_call.cc ${arch}/${UKRT_ARCH}/detect.cc)
ukrt_library_options(ukrt_host)
# GCC pairs the stores of small structs through vector registers, which slows the smallest calls.
target_compile_options(ukrt_host PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-tree-vectorize> ${ukrt_tuning})
target_link_libraries(ukrt_host PRIVATE ukrt_headers)

find_package(Threads REQUIRED)
set(libraries Threads::Threads m)
set(objects $<TARGET_OBJECTS:ukrt_struct_abi> $<TARGET_OBJECTS:ukrt_host>
    $<TARGET_OBJECTS:ukrt_any_size>)
cmake_dependent_option(UKRT_CPUINFO "Ask cpuinfo for cache sizes that Linux does not give" ON
                       "CMAKE_SYSTEM_NAME MATCHES Linux|Android" OFF)
if(UKRT_CPUINFO)
  target_compile_definitions(ukrt_host PRIVATE UKRT_CPUINFO)
  ukrt_use_c_library(ukrt_host cpuinfo pytorch/cpuinfo d6108819d1d41c749b076e250be454c4559cb771)
endif()

ukrt_add_library(ukrt ukrt SHARED ${objects})
ukrt_add_library(static ukrt STATIC ${objects})
target_link_libraries(ukrt_ukrt PRIVATE ${libraries})
target_link_libraries(ukrt_static PRIVATE ${libraries})
