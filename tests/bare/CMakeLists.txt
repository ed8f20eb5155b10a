mels_add_test(bare_allocator SOURCES test_allocator.c LIBRARIES mels_test_support LABELS portable bare)

# tools/test-bare links this statically, and tools/test-wasm compares the JavaScript package with it.
add_executable(bare_transform transform.c)
target_link_libraries(bare_transform PRIVATE melstream_static)

if(NOT MELS_DECODE AND NOT MELS_LIBSAMPLERATE)
  mels_add_test(bare_refusals SOURCES test_refusals.c LIBRARIES mels_test_support LABELS portable bare)
endif()

if(MELS_SANITIZE OR CMAKE_CROSSCOMPILING)
  return()
endif()
add_test(NAME bare_heap_callers COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/heap_callers.sh $<TARGET_FILE:melstream_static>)
add_custom_target(test_bare_heap_callers DEPENDS melstream_static)
set_tests_properties(bare_heap_callers PROPERTIES LABELS bare)
