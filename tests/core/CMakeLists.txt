foreach(area reference fft streaming clips live workspace config refusals cache resample dither tables arguments)
  mels_add_test(core_${area} SOURCES test_${area}.c LIBRARIES mels_test_support LABELS portable)
endforeach()

# This one holds libsamplerate's converters to libsamplerate itself.
target_link_libraries(test_core_resample PRIVATE ${mels_samplerate})

mels_add_test(core_allocations SOURCES test_allocations.c LIBRARIES mels_test_support mels_heap_counter)
target_link_options(test_core_allocations PRIVATE LINKER:--wrap=pthread_mutex_lock)
mels_add_test(core_threads SOURCES test_threads.c LIBRARIES mels_test_support LABELS threads)
mels_add_test(core_limits SOURCES test_limits.c LIBRARIES mels_test_support)
if(MELS_DECODE)
  mels_add_test(core_sources SOURCES test_sources.c LIBRARIES mels_test_support mels_heap_counter)
endif()

# A locale with a decimal comma, since few machines have one installed. localedef warns of the missing categories.
set(locales ${CMAKE_CURRENT_BINARY_DIR}/locales)
file(MAKE_DIRECTORY ${locales})
execute_process(COMMAND localedef -c -i ${CMAKE_CURRENT_SOURCE_DIR}/comma.locale ${locales}/comma OUTPUT_QUIET ERROR_QUIET)
target_compile_definitions(test_core_config PRIVATE LOCALE_FOLDER="${locales}")
