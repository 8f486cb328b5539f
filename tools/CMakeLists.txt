# What the tool, the tests and the benchmarks share.
add_library(ukrt_harness STATIC harness/calls.cc harness/elements.cc harness/operand.cc harness/plain.cc
  harness/probes_${UKRT_ARCH}.cc harness/reference.cc harness/self_test.cc harness/timing.cc
  harness/trials.cc)
target_include_directories(ukrt_harness PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_options(ukrt_harness PUBLIC $<$<CONFIG:Release>:-O2> -ffp-contract=off)
target_link_libraries(ukrt_harness PUBLIC ukrt::ukrt)
