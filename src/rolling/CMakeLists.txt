target_sources(mels_objects PRIVATE recent.c ring.c rolling.c)
