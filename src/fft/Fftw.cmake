# Sets fftw_object to the object that holds our one caller of FFTW, which the target mels_fftw makes.
if(NOT MELS_FFTW)
  target_sources(mels_objects PRIVATE fft/plain.c)
  add_custom_target(mels_fftw)
  return()
endif()

add_library(mels_fft_caller OBJECT fft/fftw.c)
target_link_libraries(mels_fft_caller PRIVATE mels_common)
target_include_directories(mels_fft_caller SYSTEM PRIVATE ${MELS_FFTW_INCLUDE_DIR})

if(MELS_PRIVATE_FFTW)
  if(NOT can_hide_fftw)
    message(FATAL_ERROR "FFTW cannot be embedded on macOS. Pass -DMELS_PRIVATE_FFTW=OFF to link it as it is.")
  endif()
  # The caller and libfftw3f.a become one object in which all of FFTW is local. Otherwise a process that has loaded MKL
  # (with torch, say) binds fftwf_* to that and gets other bits, and the host's own planning races with ours.
  target_compile_definitions(mels_fft_caller PRIVATE MELS_PRIVATE_FFTW)
  set_target_properties(mels_fft_caller PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF)
  set(fftw_object ${CMAKE_CURRENT_BINARY_DIR}/private_fftw.o)
  add_custom_command(OUTPUT ${fftw_object}
    COMMAND ${CMAKE_LINKER} -r $<TARGET_OBJECTS:mels_fft_caller> ${MELS_FFTW_ARCHIVE} -o ${fftw_object}
    COMMAND ${CMAKE_OBJCOPY} --wildcard --localize-symbol=fftwf_* ${fftw_object}
    DEPENDS mels_fft_caller $<TARGET_OBJECTS:mels_fft_caller> ${MELS_FFTW_ARCHIVE}
    VERBATIM)
  add_custom_target(mels_fftw DEPENDS ${fftw_object})
else()
  list(PREPEND mels_libraries ${MELS_FFTW_LIBRARY})
  set(fftw_object $<TARGET_OBJECTS:mels_fft_caller>)
  add_custom_target(mels_fftw)
  add_dependencies(mels_fftw mels_fft_caller)
endif()
