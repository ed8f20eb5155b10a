if(MELS_DECODE)
  mels_add_test(cuts SOURCES test_cuts.c LIBRARIES mels_test_support)
endif()
