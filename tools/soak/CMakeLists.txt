# The files that the scenarios `files` and `fork` read. The tests use them too.
pkg_check_modules(SOAK_SNDFILE REQUIRED IMPORTED_TARGET GLOBAL sndfile)
add_library(mels_specimens STATIC specimens.c)
target_link_libraries(mels_specimens PRIVATE PkgConfig::SOAK_SNDFILE)
if(SOAK_SNDFILE_VERSION VERSION_GREATER_EQUAL 1.1)
  target_compile_definitions(mels_specimens PRIVATE SNDFILE_WRITES_MP3)
endif()

# The tests link these objects again, with planted faults.
add_library(mels_soak OBJECT main.c give_up.c drift.c run.c verdict.c report.c probe.c heap.c transformer.c examples.c corpus.c
                             scenario_reuse.c scenario_churn.c scenario_files.c scenario_endless.c scenario_fork.c)
target_link_libraries(mels_soak PUBLIC mels_specimens melstream_static Threads::Threads ${CMAKE_DL_LIBS} m)

add_executable(melstream-soak)
target_link_libraries(melstream-soak PRIVATE mels_soak)
