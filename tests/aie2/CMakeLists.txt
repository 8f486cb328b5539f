ukrt_require(GTest)

# Other builds of the entry points. They reuse the model's names, so the tests open them by path.
function(ukrt_aie2_variant name sources)
  list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/arch/aie2/)
  add_library(ukrt_aie2_${name} MODULE ${sources})
  ukrt_aie2_on_model(ukrt_aie2_${name} TYPES ${UKRT_AIE2_ALL_TYPES} ${ARGN})
  target_link_libraries(ukrt_aie2_${name} PRIVATE ukrt::aie2_model)
  target_link_options(ukrt_aie2_${name} PRIVATE LINKER:-Bsymbolic)
  string(TOUPPER ${name} macro)
  target_compile_definitions(ukrt_aie2_tests PRIVATE UKRT_${macro}="$<TARGET_FILE:ukrt_aie2_${name}>")
  add_dependencies(ukrt_aie2_tests ukrt_aie2_${name})
endfunction()

add_executable(ukrt_aie2_tests entry_point_test.cc model_test.cc overflow_test.cc struct_abi_test.cc)
target_compile_options(ukrt_aie2_tests PRIVATE -O0)
set_source_files_properties(overflow_test.cc PROPERTIES COMPILE_OPTIONS -O2)  # to see constants
# The model comes first, so that the harness calls its struct ABI and not libukrt's.
target_link_libraries(ukrt_aie2_tests PRIVATE ukrt::aie2_model ukrt_harness GTest::gtest_main ${CMAKE_DL_LIBS})
add_test(NAME ukrt_aie2_tests COMMAND ukrt_aie2_tests --gtest_brief=1)

ukrt_aie2_variant(other_sizes "mm.cc;self_test.cc" SIZES 20x24x48 4x8x16)
ukrt_aie2_variant(three_pointer mm_three_pointer.cc SIZES 20x24x48)
ukrt_aie2_variant(b_col_maj mm_three_pointer.cc SIZES 20x24x48 B_COL_MAJ ON)
