# libmelstream, shared (melstream) and static (melstream_static), from one set of objects.
set(kernel_dir ${PROJECT_SOURCE_DIR}/kernels)

include(Common.cmake)
add_library(mels_common OBJECT ${common_sources} ${kernel_dir}/cpu/dispatch.c ${kernel_dir}/cpu/isa_c.c)
target_include_directories(mels_common PUBLIC ${PROJECT_SOURCE_DIR}/include . ${kernel_dir})

# Only these files may use more than the architecture's baseline; dispatch.c asks the processor before it picks one.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  target_sources(mels_common PRIVATE ${kernel_dir}/cpu/isa_avx2.c ${kernel_dir}/cpu/isa_avx512.c)
  set_property(SOURCE ${kernel_dir}/cpu/isa_avx2.c APPEND PROPERTY COMPILE_OPTIONS -mavx2 -mfma)
  set_property(SOURCE ${kernel_dir}/cpu/isa_avx512.c APPEND PROPERTY COMPILE_OPTIONS -mavx512dq -mavx512vl -mfma)
  if(MELS_DECODE)
    set(flac_kernels ${kernel_dir}/cpu/flac)
    target_sources(mels_common PRIVATE ${flac_kernels}/flac_avx2.c ${flac_kernels}/flac_avx512.c)
    set_property(SOURCE ${flac_kernels}/flac_avx2.c APPEND PROPERTY COMPILE_OPTIONS -mavx2 -mfma)
    set_property(SOURCE ${flac_kernels}/flac_avx512.c APPEND PROPERTY COMPILE_OPTIONS
      -mavx512dq -mavx512vl -mavx512bw -mavx512cd -mfma)
  endif()
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  target_sources(mels_common PRIVATE ${kernel_dir}/cpu/isa_neon.c)
elseif(EMSCRIPTEN)
  target_sources(mels_common PRIVATE ${kernel_dir}/cpu/isa_wasm.c)
endif()
target_compile_options(mels_common PRIVATE -fno-math-errno)

add_library(mels_objects OBJECT
  fft/lanes.c fft/real.c fft/route.c
  resample/blocks.c resample/comb.c resample/${mels_libsrc_source} resample/method.c resample/resampler.c resample/standalone.c
  features/stages/analysis.c features/stages/deltas.c features/stages/framer.c features/from_buffer.c features/from_source.c
  features/stages/moments.c features/passes.c features/plan.c features/stages/post.c features/stages/signal.c features/stream.c
  features/carve.c features/stages/level.c features/spool.c features/stages/stacker.c
  features/pipeline.c features/whole.c features/workspace.c)
target_link_libraries(mels_objects PRIVATE mels_common ${mels_samplerate})

# fft/, dataset/ and decode/ add their libraries to mels_libraries.
set(mels_libraries ${mels_samplerate} Threads::Threads m)
include(fft/Fftw.cmake)
add_subdirectory(augment)
add_subdirectory(dataset)
add_subdirectory(decode)
add_subdirectory(encode)
add_subdirectory(engine)
add_subdirectory(inverse)
add_subdirectory(request)
add_subdirectory(rolling)

foreach(library melstream melstream_static)
  if(library STREQUAL melstream AND NOT EMSCRIPTEN)
    add_library(${library} SHARED)
  else()
    add_library(${library} STATIC)
  endif()
  target_sources(${library} PRIVATE $<TARGET_OBJECTS:mels_common> $<TARGET_OBJECTS:mels_objects> ${fftw_object})
  add_dependencies(${library} mels_fftw)
  target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(${library} PRIVATE ${mels_libraries})
  set_target_properties(${library} PROPERTIES OUTPUT_NAME melstream LINKER_LANGUAGE C)
endforeach()
set_target_properties(melstream PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
include(os/Systems.cmake)
