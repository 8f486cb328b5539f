ukrt_require(GTest)

add_executable(ukrt_tests contract_test.cc kernel_test.cc matmul_test.cc quantised_test.cc conversion_test.cc property_test.cc random_calls.cc status_test.cc)
# The tests' own code is not worth optimising; their loops are in the harness.
target_compile_options(ukrt_tests PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_libraries(ukrt_tests PRIVATE ukrt_harness GTest::gtest_main)
add_test(NAME ukrt_tests COMMAND ukrt_tests --gtest_brief=1)
