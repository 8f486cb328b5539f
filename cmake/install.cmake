# The headers, the CMake package and the pkg-config files. Targets install where they are defined.
include(CMakePackageConfigHelpers)

ukrt_install_headers(iree_adapter.h matmul.h aie2.h)

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/ukrt)
install(EXPORT ukrt NAMESPACE ukrt:: FILE ukrt-targets.cmake DESTINATION ${package})
configure_file(cmake/ukrt-config.cmake.in ukrt-config.cmake @ONLY)
write_basic_package_version_file(ukrt-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/ukrt-config.cmake ${PROJECT_BINARY_DIR}/ukrt-config-version.cmake
        DESTINATION ${package})

# The files find the prefix from where they are, so an installed tree can move.
file(RELATIVE_PATH includedir_from_libdir ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
function(ukrt_install_pkg_config library description)
  list(JOIN ARGN " " private_libraries)
  configure_file(cmake/ukrt.pc.in ${library}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${library}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

ukrt_install_pkg_config(ukrt_core "ukrt's freestanding microkernels")
ukrt_install_pkg_config(ukrt_iree "ukrt's microkernels behind IREE's flat ABI")
if(NOT UKRT_CORE_ONLY)
  get_property(flags GLOBAL PROPERTY UKRT_STATIC_LINK_FLAGS)
  ukrt_install_pkg_config(ukrt "${PROJECT_DESCRIPTION}" ${flags} -lm -pthread)
endif()
