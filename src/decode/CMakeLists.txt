if(NOT MELS_DECODE)
  target_sources(mels_objects PRIVATE absent.c)
  return()
endif()

# All but the first are libsndfile's own dependencies. Called directly, they tell of the damage that it passes over.
pkg_check_modules(MELS_CODECS REQUIRED IMPORTED_TARGET GLOBAL sndfile flac libmpg123>=1.27 ogg vorbis opus)

target_sources(mels_objects PRIVATE
  source.c adapter.c selection.c open.c identify.c structure.c decoder.c
  io/input.c io/report.c io/tags.c
  pcm/layout.c pcm/tail.c pcm/riff.c pcm/apple.c pcm/au.c pcm/sphere.c pcm/pcm.c
  codecs/sndfile.c codecs/flac.c codecs/mp3.c codecs/mpeg.c
  codecs/ogg.c codecs/ogg_pages.c codecs/vorbis.c codecs/opus.c
  ffmpeg/program.c ffmpeg/log.c
  ../os/child.c ../os/clock.c ../os/descriptor.c)
target_include_directories(mels_objects SYSTEM PRIVATE ${MELS_CODECS_INCLUDE_DIRS})
set(mels_libraries ${mels_libraries} PkgConfig::MELS_CODECS PARENT_SCOPE)
