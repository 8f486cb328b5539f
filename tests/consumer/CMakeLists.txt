# A user's project. tools/ci/packaging copies it out of the tree, beside the README's example.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES C)

if(UKRT_SOURCE)
  add_subdirectory(${UKRT_SOURCE} ukrt EXCLUDE_FROM_ALL)
else()
  find_package(ukrt REQUIRED)
endif()

foreach(library ${LIBRARIES})
  add_executable(example_${library} example.c)
  target_link_libraries(example_${library} PRIVATE ukrt::${library})
endforeach()
