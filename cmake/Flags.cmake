# Compiler settings for every target of the project.
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
if(EMSCRIPTEN)
  add_compile_options(-msimd128)
else()
  set(CMAKE_POSITION_INDEPENDENT_CODE ON)
endif()
if(top_level)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()
foreach(kind RUNTIME LIBRARY ARCHIVE)
  if(top_level OR NOT CMAKE_${kind}_OUTPUT_DIRECTORY)
    set(CMAKE_${kind}_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  endif()
endforeach()

# Where nobody has chosen a build type, our code is optimised. A parent project's own code stays as it was.
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  if(top_level)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  else()
    string(PREPEND CMAKE_C_FLAGS "${CMAKE_C_FLAGS_RELEASE} ")
  endif()
endif()

add_compile_definitions(_FILE_OFFSET_BITS=64)
if(WIN32)
  add_compile_definitions(_USE_MATH_DEFINES) # for M_PI; mingw would also take _GNU_SOURCE, but MSVC does not
else()
  add_compile_definitions(_GNU_SOURCE)
endif()
include_directories(${PROJECT_SOURCE_DIR}) # for text/

# The compiler must not fuse a multiply and an add by itself: it would do so in a loop's body but not in its tail, and
# chunking would change bits. A parent project's -ffast-math would do that too, and remove the checks for NaN.
set(host_flags -fno-fast-math -ffp-contract=off -Wall -Wextra -Wshadow -Wvla -Wundef)
# So that a static program linked with --gc-sections carries only what it calls.
list(APPEND host_flags -ffunction-sections -fdata-sections)
if(MELS_WERROR)
  list(APPEND host_flags -Werror)
endif()
if(MELS_SANITIZE)
  list(APPEND host_flags -fsanitize=${MELS_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -g -UNDEBUG)
  add_link_options(-fsanitize=${MELS_SANITIZE})
  add_compile_definitions(SANITIZED)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:${host_flags}>"
                    "$<$<COMPILE_LANGUAGE:C>:-Wpedantic;-Wstrict-prototypes;-Wmissing-prototypes>")
