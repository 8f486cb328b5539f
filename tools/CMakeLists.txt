# What the tool, the tests and the benchmarks share.
add_library(ukrt_harness STATIC harness/calls.cc harness/elements.cc harness/matmul_self_test.cc
  harness/matmul_workload.cc harness/operand.cc harness/gguf.cc harness/plain.cc harness/probes_${UKRT_ARCH}.cc
  harness/reference.cc harness/self_test.cc harness/timing.cc harness/trials.cc harness/workload.cc)
target_include_directories(ukrt_harness PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_options(ukrt_harness PUBLIC $<$<CONFIG:Release>:-O2> -ffp-contract=off)
target_link_libraries(ukrt_harness PUBLIC $<IF:$<BOOL:${UKRT_CORE_ONLY}>,ukrt::core,ukrt::ukrt>)

if(UKRT_TOOL)
  ukrt_require(CLI11)
  add_executable(ukrt_tool cli/bench.cc cli/inspect.cc cli/main.cc)
  target_compile_definitions(ukrt_tool PRIVATE UKRT_VERSION="${PROJECT_VERSION}")
  set_source_files_properties(cli/main.cc PROPERTIES COMPILE_OPTIONS -O0)  # CLI11 is slow to optimise
  target_link_libraries(ukrt_tool PRIVATE ukrt_harness CLI11::CLI11)
  set(origin $<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>)
  file(RELATIVE_PATH libdir ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(ukrt_tool PROPERTIES OUTPUT_NAME ukrt INSTALL_RPATH ${origin}/${libdir})
  install(TARGETS ukrt_tool)
endif()

if(UKRT_TESTING AND NOT UKRT_CORE_ONLY AND UKRT_ARCH STREQUAL x86_64 AND CMAKE_SYSTEM_NAME STREQUAL Linux)
  add_subdirectory(bochs EXCLUDE_FROM_ALL)
endif()
