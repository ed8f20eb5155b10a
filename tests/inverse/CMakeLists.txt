mels_add_test(inverse SOURCES test_inverse.c LIBRARIES mels_test_support LABELS portable)
if(TARGET mels_specimens) # as is mels_inject
  mels_add_test(inverse_memory SOURCES test_memory.c LIBRARIES mels_test_support mels_heap_counter mels_inject)
endif()

add_executable(example_filter ${PROJECT_SOURCE_DIR}/examples/filter.c)
target_link_libraries(example_filter PRIVATE melstream_static)
mels_add_test(inverse_example SOURCES test_example.c LIBRARIES mels_test_support)
add_dependencies(test_inverse_example example_filter)
target_compile_definitions(test_inverse_example PRIVATE EXAMPLE="$<TARGET_FILE:example_filter>")
