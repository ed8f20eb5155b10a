# What `cmake --install` lays down: the libraries, the headers, the command, a CMake package and a pkg-config file.
include(CMakePackageConfigHelpers)

# Appends the linker arguments that the given libraries and imported targets stand for to the list named `result`.
function(mels_flatten_libraries result)
  foreach(item ${ARGN})
    if(item STREQUAL "Threads::Threads")
      list(APPEND ${result} -pthread)
    elseif(TARGET ${item})
      get_property(parts TARGET ${item} PROPERTY INTERFACE_LINK_LIBRARIES)
      mels_flatten_libraries(${result} ${parts})
    elseif(item MATCHES "^[-/]")
      list(APPEND ${result} ${item})
    else()
      list(APPEND ${result} -l${item})
    endif()
  endforeach()
  set(${result} ${${result}} PARENT_SCOPE)
endfunction()

# The installed static library names the very libraries that it was built against. So the package looks for nothing, and
# users of the shared library need none of the dependencies' development files.
get_property(dependencies TARGET melstream_static PROPERTY LINK_LIBRARIES)
set(static_libraries "")
mels_flatten_libraries(static_libraries ${dependencies})
set_property(TARGET melstream_static PROPERTY INTERFACE_LINK_LIBRARIES ${static_libraries})

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/melstream)
install(TARGETS melstream melstream_static EXPORT melstream INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
if(TARGET melstream_cuda)
  install(TARGETS melstream_cuda EXPORT melstream INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
endif()
if(TARGET melstream_libav)
  install(TARGETS melstream_libav LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})
if(TARGET melstream_cli)
  install(TARGETS melstream_cli)
endif()

install(EXPORT melstream NAMESPACE melstream:: FILE melstreamConfig.cmake DESTINATION ${package_dir})
write_basic_package_version_file(melstreamConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/melstreamConfigVersion.cmake DESTINATION ${package_dir})

# Paths are relative to the .pc file, so that `cmake --install --prefix` and moving the tree both work.
file(RELATIVE_PATH pc_includedir ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(JOIN static_libraries " " pc_static_libraries)
configure_file(cmake/melstream.pc.in melstream.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/melstream.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
