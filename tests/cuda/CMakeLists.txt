if(CMAKE_CROSSCOMPILING)
  return()
endif()

# libmelstream_cuda's own sources over stand-ins for CUDA and cuFFT. MELSTREAM_CUDA_LIBRARY makes the tools load it.
pkg_check_modules(FFTW_DOUBLE REQUIRED IMPORTED_TARGET fftw3)
add_library(cuda_standin SHARED standin/device.c standin/fft.c standin/kernels.c standin/launches.c standin/memory.c
                                standin/streams.c)
target_include_directories(cuda_standin PUBLIC standin)
target_compile_definitions(cuda_standin INTERFACE STANDIN PRIVATE MELS_CUDA_DRIVER="libcuda_standin.so")
target_link_libraries(cuda_standin PRIVATE mels_cuda_host PkgConfig::FFTW_DOUBLE)
target_link_options(cuda_standin PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/standin/exports.map
                                         LINKER:--wrap=malloc)
# Or the real runtime would answer in a process that has imported torch.
target_link_options(cuda_standin PRIVATE LINKER:-Bsymbolic-functions)
set_source_files_properties(standin/kernels.c PROPERTIES COMPILE_OPTIONS -fno-strict-aliasing)
set_target_properties(cuda_standin PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

add_library(cuda_standin_rig STATIC rig.c)
target_link_libraries(cuda_standin_rig PUBLIC mels_test_support cuda_standin)
foreach(area agreement refusals resources standin)
  mels_add_test(cuda_${area} SOURCES test_${area}.c LIBRARIES cuda_standin_rig)
endforeach()
mels_add_test(cuda_threads SOURCES test_threads.c LIBRARIES cuda_standin_rig LABELS threads)

if(NOT TARGET melstream_cuda)
  return()
endif()

# The same checks on a real GPU, which tools/gpu-check runs.
foreach(area agreement refusals)
  add_executable(gpu_${area} test_${area}.c rig.c)
  target_link_libraries(gpu_${area} PRIVATE mels_test_support melstream_cuda CUDA::cudart_static)
endforeach()

add_test(NAME cuda_binary COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/binary.sh $<TARGET_FILE:melstream_cuda>
                                  ${CMAKE_CUDA_ARCHITECTURES})
add_test(NAME cuda_exports COMMAND ${PROJECT_SOURCE_DIR}/tests/install/exports.sh
                                   ${PROJECT_SOURCE_DIR}/include/melstream_cuda.h $<TARGET_FILE:melstream_cuda>)
