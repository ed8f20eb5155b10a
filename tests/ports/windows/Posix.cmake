# Lends the tests what they use of POSIX.
add_library(mels_posix STATIC ${CMAKE_CURRENT_LIST_DIR}/posix.c)
add_compile_options("SHELL:-include \"${CMAKE_CURRENT_LIST_DIR}/posix.h\"")
add_compile_definitions(_GNU_SOURCE)
include_directories(${CMAKE_CURRENT_LIST_DIR})
link_libraries(mels_posix)
