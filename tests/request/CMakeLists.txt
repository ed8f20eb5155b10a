if(MELS_DECODE)
  mels_add_test(cuts SOURCES test_cuts.c LIBRARIES mels_test_support)
  mels_add_test(requests SOURCES test_requests.c LIBRARIES mels_test_support LABELS threads)
endif()
