if(NOT MELS_DECODE)
  target_sources(mels_objects PRIVATE absent.c)
  return()
endif()

target_sources(mels_objects PRIVATE
  source.c spec.c adapter.c selection.c open.c identify.c decoder.c steady.c tracks.c speakers.c
  containers/structure.c containers/walk.c containers/inner.c containers/matroska.c containers/transport.c
  containers/live.c containers/boxes.c containers/mp4.c containers/mp4_track.c
  io/input.c io/damage.c io/report.c io/tags.c io/filler.c
  pcm/layout.c pcm/tail.c pcm/riff.c pcm/apple.c pcm/au.c pcm/sphere.c pcm/pcm.c
  codecs/flac.c codecs/flac_lanes.c codecs/flac_syntax.c codecs/mp3.c codecs/mpeg.c
  codecs/ogg.c codecs/ogg_pages.c codecs/vorbis.c codecs/opus.c
  ffmpeg/program.c ffmpeg/log.c ffmpeg/length.c
  ffmpeg/libav.c ffmpeg/libav_frames.c ffmpeg/libav_skip.c ffmpeg/backlog.c ffmpeg/loader.c
  ../os/child.c ../os/clock.c ../os/descriptor.c)
target_include_directories(mels_objects SYSTEM PRIVATE ${MELS_CODECS_INCLUDE_DIRS})
if(MELS_SNDFILE)
  target_sources(mels_objects PRIVATE codecs/sndfile.c)
  target_include_directories(mels_objects SYSTEM PRIVATE ${MELS_SNDFILE_INCLUDE_DIRS})
  list(APPEND mels_libraries PkgConfig::MELS_SNDFILE)
endif()
# These are libsndfile's own dependencies. Called directly, they tell of the damage that it passes over.
set(mels_libraries ${mels_libraries} PkgConfig::MELS_CODECS PARENT_SCOPE)

# FFmpeg's libraries stay in a module, so that only a process which meets such a file pays for loading them.
target_compile_definitions(mels_objects PRIVATE
  MELS_LIBAV_FILE="${CMAKE_SHARED_MODULE_PREFIX}melstream_libav${CMAKE_SHARED_MODULE_SUFFIX}")
option(MELS_PRIVATE_LIBAV "That module gets a copy of those libraries to itself, and so silences their log" OFF)
if(MELS_LIBAV)
  add_library(melstream_libav MODULE ffmpeg/module.c)
  target_include_directories(melstream_libav PRIVATE ${PROJECT_SOURCE_DIR}/include ..)
  target_link_libraries(melstream_libav PRIVATE PkgConfig::MELS_AV)
  target_compile_definitions(melstream_libav PRIVATE $<$<BOOL:${MELS_PRIVATE_LIBAV}>:MELS_PRIVATE_LIBAV>)
  set_target_properties(melstream_libav PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  if(NOT APPLE AND NOT WIN32)
    target_link_options(melstream_libav PRIVATE LINKER:--exclude-libs,ALL)
  endif()
  # Through a target of its own, since Ninja would not link the module for the sake of mere objects.
  add_custom_target(mels_decode_modules DEPENDS melstream_libav)
  add_dependencies(mels_objects mels_decode_modules)
endif()
