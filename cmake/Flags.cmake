# Compiler settings for every target of the project.
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)

# The compiler must not fuse a multiply and an add by itself: it would do so in a loop's body but not in its tail, and
# chunking would change bits.
set(host_flags -ffp-contract=off -Wall -Wextra -Wshadow -Wvla -Wundef)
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
