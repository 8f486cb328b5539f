# Without these, GCC hoists a K loop's loads until they spill, and copies sums between registers.
set(flags "$<$<CXX_COMPILER_ID:GNU>:-fno-schedule-insns;-fno-tree-coalesce-vars>")

# Best first.
ukrt_add_tier(bf16 ${flags} -march=armv8.2-a+bf16)
ukrt_add_tier(i8mm ANY_SIZE ${flags} -march=armv8.2-a+i8mm)
ukrt_add_tier(fp16fml ${flags} -march=armv8.2-a+fp16fml)
ukrt_add_tier(dotprod ANY_SIZE ${flags} -march=armv8.2-a+dotprod)
ukrt_add_tier(neon ANY_SIZE ${flags})

# Neon needs no cpu_data bit, so no call could reach generic kernels for the same tiles.
set_property(SOURCE ${PROJECT_SOURCE_DIR}/arch/generic/generic.cc TARGET_DIRECTORY ukrt_objects
             APPEND PROPERTY COMPILE_DEFINITIONS UKRT_BASELINE_HAS_FLOAT_TILES)
