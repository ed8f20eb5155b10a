# The melstream command. It uses the public headers and text/ only. Each folder calls only those after it:
#   commands/  corpus/  run/  inputs/  base/

# All but main, so that fuzzers can link its parsers, and tests can link it with calls that fail.
file(GLOB sources CONFIGURE_DEPENDS */*.c corpus/stores/*.c)
add_library(mels_cli STATIC ${sources})
target_include_directories(mels_cli PUBLIC ..)
target_link_libraries(mels_cli PUBLIC melstream_static PkgConfig::MELS_XXHASH Threads::Threads m)
if(MELS_PNG)
  target_link_libraries(mels_cli PUBLIC PkgConfig::MELS_PNG)
endif()

add_executable(melstream_cli main.c)
target_link_libraries(melstream_cli PRIVATE mels_cli)
set_target_properties(melstream_cli PROPERTIES OUTPUT_NAME melstream)
