mels_add_test(rolling SOURCES test_rolling.c LIBRARIES mels_test_support LABELS portable)
if(TARGET mels_specimens) # as is mels_inject
  mels_add_test(rolling_memory SOURCES test_memory.c LIBRARIES mels_test_support mels_heap_counter mels_inject)
endif()
