if(MELS_DECODE)
  target_sources(mels_objects PRIVATE run.c check.c answer.c features.c signal.c collector.c cursor.c stretch.c
                 part.c recording.c cuts.c)
else()
  target_sources(mels_objects PRIVATE absent.c)
endif()
