# What differs between systems in making the libraries: the sources of this folder, and how exports are limited to the
# public names. On macOS, hidden visibility is enough for that.
if(WIN32)
  foreach(target mels_common mels_objects)
    get_property(sources TARGET ${target} PROPERTY SOURCES)
    list(TRANSFORM sources REPLACE "(^|/)os/([a-z]+\\.c)$" "\\1os/windows/\\2")
    set_property(TARGET ${target} PROPERTY SOURCES ${sources})
    # Windows 8 has all that is called.
    target_compile_definitions(${target} PRIVATE _WIN32_WINNT=0x0602)
  endforeach()
  target_sources(mels_common PRIVATE os/windows/win32.c)

  # The exports are listed in a file, because dllexport would also make them exports of whatever links the static library.
  set(exports "EXPORTS\n")
  file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/*.h)
  list(FILTER headers EXCLUDE REGEX "_cuda\\.h$")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers})
  foreach(header ${headers})
    file(READ ${header} text)
    string(REGEX MATCHALL "\nMELS_API [^(]*" declarations "${text}")
    list(TRANSFORM declarations REPLACE ".*[ *\n](mels_[a-z0-9_]+)$" "\\1\n")
    string(APPEND exports ${declarations})
  endforeach()
  file(CONFIGURE OUTPUT melstream.def CONTENT "${exports}")
  target_sources(melstream PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/melstream.def)

  # Windows aligns the stack to 16 bytes, and gcc spills wider vectors there as if it were aligned to their width.
  if(CMAKE_C_COMPILER_ID STREQUAL GNU)
    target_compile_options(mels_common PRIVATE -Wa,-muse-unaligned-vector-move)
  endif()
elseif(NOT APPLE)
  target_link_options(melstream PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
endif()
