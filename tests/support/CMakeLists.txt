# mels_reference: random settings and signals, and the front end in double precision. It needs no test framework.
add_library(mels_reference STATIC settings.c signals.c reference_signal.c reference_spectrum.c reference_finish.c)
target_include_directories(mels_reference PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/kernels)
target_include_directories(mels_reference PUBLIC ${PROJECT_SOURCE_DIR}/tests ${PROJECT_SOURCE_DIR}/tools)
target_link_libraries(mels_reference PUBLIC melstream_static m)

# mels_test_support: seeded rounds, and every way to drive a workspace, for cmocka programs.
add_library(mels_test_support STATIC rounds.c canvas.c sink.c drive.c compare.c files.c)
target_include_directories(mels_test_support PUBLIC ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/kernels)
target_link_libraries(mels_test_support PUBLIC mels_reference PkgConfig::CMOCKA)

# mels_heap_counter: counts allocations in the whole process (soak/heap.h).
add_library(mels_heap_counter OBJECT ${PROJECT_SOURCE_DIR}/tools/soak/heap.c)
target_link_libraries(mels_heap_counter PUBLIC ${CMAKE_DL_LIBS})
