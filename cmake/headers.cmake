# Installs ukernel.h and the given headers. The installed ukernel.h names this build's symbols, so
# that its users need no flag.
function(ukrt_install_headers)
  set(folder ${PROJECT_SOURCE_DIR}/runtime/include/ukrt)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${folder}/ukernel.h)
  file(READ ${folder}/ukernel.h text)
  string(REPLACE "UKRT_SYMBOL_PREFIX ukrt_" "UKRT_SYMBOL_PREFIX ${UKRT_SYMBOL_PREFIX}" text "${text}")
  file(WRITE ${PROJECT_BINARY_DIR}/installed/ukernel.h "${text}")
  list(TRANSFORM ARGN PREPEND ${folder}/)
  install(FILES ${PROJECT_BINARY_DIR}/installed/ukernel.h ${ARGN}
          DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/ukrt)
endfunction()
