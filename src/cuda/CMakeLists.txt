# libmelstream_cuda, where the CUDA toolkit is found. It has no FFTW, and nothing else links it.
set(host_files calls.c clip.c context.c items.c plan.c runtime.c sizes.c workspace.c
               stages/download.c stages/filters.c stages/queue.c stages/ring.c stages/round.c stages/runs.c stages/tile.c
               stages/upload.c ../resample/${mels_libsrc_source})
list(TRANSFORM host_files PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)

# The host side. The tests build these same sources against stand-ins for CUDA.
add_library(mels_cuda_host INTERFACE)
target_sources(mels_cuda_host INTERFACE ${host_files} $<TARGET_OBJECTS:mels_common>)
target_link_libraries(mels_cuda_host INTERFACE mels_common ${mels_samplerate} Threads::Threads ${CMAKE_DL_LIBS} m)

if(NOT CMAKE_CUDA_COMPILER_LOADED)
  return()
endif()

add_library(melstream_cuda SHARED ${PROJECT_SOURCE_DIR}/kernels/cuda/kernels.cu)
target_link_libraries(melstream_cuda PRIVATE mels_cuda_host CUDA::cufft)
target_include_directories(melstream_cuda PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
set(device_flags -fmad=false -ftz=true --threads=0 --no-compress -Xptxas=--warn-on-spills
                 -Xptxas=--warn-on-local-memory-usage)
if(MELS_WERROR)
  list(APPEND device_flags -Werror=all-warnings -Xptxas=--warning-as-error)
endif()
target_compile_options(melstream_cuda PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${device_flags}>")
target_link_options(melstream_cuda PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
                                           LINKER:--no-undefined)
set_target_properties(melstream_cuda PROPERTIES SOVERSION ${PROJECT_VERSION_MAJOR} CUDA_RUNTIME_LIBRARY Static
                                                INSTALL_RPATH_USE_LINK_PATH ON)
