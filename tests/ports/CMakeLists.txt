# It loads a shared library, which a WebAssembly program cannot.
if(NOT EMSCRIPTEN)
  mels_add_test(ports_system SOURCES test_system.c LIBRARIES mels_test_support LABELS portable)
endif()

# The decoding suite's program, without the counter of the heap, which needs glibc.
if(WIN32 AND MELS_DECODE)
  add_executable(windows_dump ../decode/dump.c windows/dump.c)
  target_include_directories(windows_dump PRIVATE ${PROJECT_SOURCE_DIR}/tools)
  target_link_libraries(windows_dump PRIVATE melstream_static)
endif()
