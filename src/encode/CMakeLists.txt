# decode/ has found and linked both libraries.
target_sources(mels_objects PRIVATE encode.c)
if(MELS_DECODE)
  target_sources(mels_objects PRIVATE job.c flac.c)
endif()
if(MELS_SNDFILE)
  target_sources(mels_objects PRIVATE wav.c)
endif()
