pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

# The tests try every resampler from the first to this one.
add_compile_definitions(LAST_RESAMPLER=$<IF:$<BOOL:${MELS_LIBSAMPLERATE}>,MELS_RESAMPLER_SRC_FASTEST,MELS_RESAMPLER_FFMPEG>)

# mels_add_test(NAME SOURCES file... [LIBRARIES target...] [LABELS label...])
# A cmocka program, linked statically so that it can reach internal functions too. Labels pick tests for special runs:
#   threads   also run under ThreadSanitizer
#   portable  also cross-compiled and run under qemu, with no decoding
#   plain     measures the process itself, so it is left out under sanitizers
function(mels_add_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES;LABELS" ${ARGN})
  if(MELS_SANITIZE AND "plain" IN_LIST ARG_LABELS)
    return()
  endif()
  add_executable(test_${name} ${ARG_SOURCES})
  target_include_directories(test_${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests ${PROJECT_SOURCE_DIR}/src
                                                  ${PROJECT_SOURCE_DIR}/kernels)
  target_link_libraries(test_${name} PRIVATE ${ARG_LIBRARIES} melstream_static PkgConfig::CMOCKA Threads::Threads m)
  add_test(NAME ${name} COMMAND test_${name})
  set_tests_properties(${name} PROPERTIES LABELS "${ARG_LABELS}" TIMEOUT 300)
endfunction()

if(WIN32)
  include(ports/windows/Posix.cmake)
elseif(EMSCRIPTEN)
  # Real files and variables. Linking without optimisation takes a tenth of the time, and the objects are the same.
  add_link_options(-sNODERAWFS -sALLOW_MEMORY_GROWTH -sEXIT_RUNTIME --pre-js=${PROJECT_SOURCE_DIR}/js/environment.js -O1)
endif()

# One folder for each area.
file(GLOB areas CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(area ${areas})
  get_filename_component(folder ${area} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
