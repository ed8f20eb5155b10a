target_sources(mels_objects PRIVATE inverse.c overlap.c synthesis.c)
