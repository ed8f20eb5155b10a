# It loads a shared library, which a WebAssembly program cannot.
if(NOT EMSCRIPTEN)
  mels_add_test(ports_system SOURCES test_system.c LIBRARIES mels_test_support LABELS portable)
endif()

# What macOS does differently, with stand-ins for its parts.
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  set(loader ${PROJECT_SOURCE_DIR}/src/os/library.c)
  mels_add_test(ports_macos SOURCES test_macos.c ${loader} LIBRARIES mels_test_support)
  set_property(SOURCE ${loader} PROPERTY COMPILE_DEFINITIONS __APPLE__ dlopen=pretend_dlopen MELS_LIBRARY_FOLDER="lib")
  if(MELS_ARCHIVE)
    mels_add_test(ports_old_libarchive SOURCES test_old_libarchive.c LIBRARIES mels_test_support)
    target_link_options(test_ports_old_libarchive PRIVATE LINKER:--wrap=mels_library_bind)
  endif()
endif()

# The decoding suite's program, without the counter of the heap, which needs glibc.
if(WIN32 AND MELS_DECODE)
  add_executable(windows_dump ../decode/dump.c windows/dump.c)
  target_include_directories(windows_dump PRIVATE ${PROJECT_SOURCE_DIR}/tools)
  target_link_libraries(windows_dump PRIVATE melstream_static)
endif()
