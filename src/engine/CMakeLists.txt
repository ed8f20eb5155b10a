# The engine, and the other public calls that the GPU back end has no use for.
target_sources(mels_objects PRIVATE engine.c gpu.c ../clip/seconds.c ../clip/select.c ../tables/give.c
               ../config/attach.c ../config/load.c ../config/load_file.c ../config/save.c
               ../os/stdfile.c ../tables/npy.c ../../text/json.c ../../text/text.c)
target_compile_definitions(mels_objects PRIVATE MELS_CUDA_LIBRARY="libmelstream_cuda.so.${PROJECT_VERSION_MAJOR}")
target_compile_definitions(mels_common PRIVATE MELS_LIBRARY_FOLDER="${CMAKE_INSTALL_LIBDIR}")
set(mels_libraries ${mels_libraries} ${CMAKE_DL_LIBS} PARENT_SCOPE)
