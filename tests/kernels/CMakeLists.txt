mels_add_test(kernels SOURCES test_kernels.c LIBRARIES mels_test_support LABELS portable)
if(MELS_DECODE)
  mels_add_test(kernels_flac SOURCES test_flac.c LIBRARIES mels_test_support)
endif()
