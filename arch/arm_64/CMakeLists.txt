# Without these, GCC hoists a K loop's loads until they spill, and copies sums between registers.
set(flags "$<$<CXX_COMPILER_ID:GNU>:-fno-schedule-insns;-fno-tree-coalesce-vars>")

ukrt_add_tier(neon.cc ${flags})
foreach(feature i8mm dotprod bf16 fp16fml)
  ukrt_add_tier(${feature}.cc ${flags} -march=armv8.2-a+${feature})
endforeach()

# Neon needs no cpu_data bit, so no call could reach generic kernels for the same tiles.
set_property(SOURCE ${PROJECT_SOURCE_DIR}/arch/generic/generic.cc TARGET_DIRECTORY ukrt_objects
             APPEND PROPERTY COMPILE_DEFINITIONS UKRT_BASELINE_HAS_FLOAT_TILES)
