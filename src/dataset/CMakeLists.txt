if(NOT MELS_DECODE)
  target_sources(mels_objects PRIVATE absent.c)
  return()
endif()

target_sources(mels_objects PRIVATE
  dataset.c entries.c
  files/bytes.c files/reader.c files/textfile.c files/walk.c
  lists/list.c lists/listed.c lists/recordings.c lists/segments.c
  manifests/doubts.c manifests/located.c manifests/manifest.c manifests/roles.c manifests/row.c manifests/table.c
  manifests/times.c
  shards/members.c shards/samples.c
  ../os/paths.c ../../text/names.c)
target_include_directories(mels_objects SYSTEM PRIVATE ${MELS_ZLIB_INCLUDE_DIRS})
set(mels_libraries ${mels_libraries} PkgConfig::MELS_ZLIB PARENT_SCOPE)

# Only its header is needed here. It brings a dozen libraries with it, so it is loaded when a shard is met.
if(MELS_ARCHIVE)
  target_sources(mels_objects PRIVATE shards/archive.c)
  target_include_directories(mels_objects SYSTEM PRIVATE ${MELS_LIBARCHIVE_INCLUDE_DIRS})
else()
  target_sources(mels_objects PRIVATE shards/archive_absent.c)
endif()
