# A sanitized or cross-compiled library cannot be linked into an ordinary program.
if(MELS_SANITIZE OR CMAKE_CROSSCOMPILING)
  return()
endif()
file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/*.h)
list(FILTER headers EXCLUDE REGEX "_cuda\\.h$")
list(JOIN headers ":" headers)
add_test(NAME exports COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/exports.sh ${headers}
                              $<TARGET_FILE:melstream> $<TARGET_FILE:melstream_static>)
add_test(NAME install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install.sh ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR}
                              ${CMAKE_INSTALL_LIBDIR} $<BOOL:${MELS_DECODE}>)
set_tests_properties(exports install PROPERTIES LABELS install TIMEOUT 300)
