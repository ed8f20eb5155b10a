# The Python package's extension. A wheel holds the install component "python": the extension, the command, and
# the GPU back end and the libav module where they are built.
option(MELS_SELF_CONTAINED "Lay the wheel out for auditwheel to add the libraries that it needs" OFF)
set(MELS_BUNDLED_LIBARCHIVE "" CACHE FILEPATH "A shared libarchive 3 to put beside the extension and the command")

find_package(Python 3.10 COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
if(NOT Python_FOUND)
  message(FATAL_ERROR "melstream needs the headers of Python 3.10 or later, which were not found:\n"
                      "    Debian, Ubuntu: apt-get install python3-dev\n    Fedora:         dnf install python3-devel")
endif()

# The buffer protocol joined the stable ABI in 3.11, so for 3.10 the extension is tied to that version.
if(SKBUILD_SABI_VERSION)
  set(stable_abi USE_SABI ${SKBUILD_SABI_VERSION})
endif()
file(GLOB sources CONFIGURE_DEPENDS native/*.c)
python_add_library(melstream_python MODULE WITH_SOABI ${stable_abi} ${sources})
set_target_properties(melstream_python PROPERTIES OUTPUT_NAME _native)
target_link_libraries(melstream_python PRIVATE melstream_static)
target_include_directories(melstream_python SYSTEM PRIVATE ${MELS_XXHASH_INCLUDE_DIRS}) # its header is all that is used
# Python's type slots hold functions as void pointers, which ISO C forbids.
target_compile_options(melstream_python PRIVATE -Wno-pedantic)
# Export nothing of the library or FFTW, so that no other copy in the process, such as torch's MKL, can stand in.
if(NOT APPLE AND NOT WIN32)
  target_link_options(melstream_python PRIVATE LINKER:--exclude-libs,ALL)
endif()

add_custom_target(melstream_wheel DEPENDS melstream_python)
install(TARGETS melstream_python LIBRARY DESTINATION melstream COMPONENT python)
if(TARGET melstream_cli AND SKBUILD_SCRIPTS_DIR)
  add_dependencies(melstream_wheel melstream_cli)
  install(TARGETS melstream_cli RUNTIME DESTINATION melstream COMPONENT python) # for python -m melstream
  if(MELS_SELF_CONTAINED)
    # No fixed path leads from the folder of scripts to the bundled libraries, so a script finds the command.
    install(PROGRAMS melstream/__main__.py DESTINATION ${SKBUILD_SCRIPTS_DIR} RENAME melstream COMPONENT python)
  else()
    install(TARGETS melstream_cli RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
  endif()
endif()
if(MELS_BUNDLED_LIBARCHIVE)
  # The library loads it by this name, which auditwheel cannot see. A build with CMake has another number.
  get_filename_component(file ${MELS_BUNDLED_LIBARCHIVE} REALPATH)
  install(PROGRAMS ${file} DESTINATION melstream RENAME libarchive.so.13 COMPONENT python)
endif()
if(TARGET melstream_cuda)
  add_dependencies(melstream_wheel melstream_cuda)
  # cuFFT comes from the toolkit, or from the packages that torch installs beside this one.
  set_target_properties(melstream_cuda PROPERTIES INSTALL_RPATH "$ORIGIN/../nvidia/cu13/lib;$ORIGIN/../nvidia/cufft/lib")
  install(TARGETS melstream_cuda LIBRARY DESTINATION melstream COMPONENT python NAMELINK_SKIP)
endif()
if(TARGET melstream_libav)
  add_dependencies(melstream_wheel melstream_libav)
  if(MELS_SELF_CONTAINED)
    # With this function a static FFmpeg states its licence, for tools/wheel-licenses to read.
    target_link_options(melstream_libav PRIVATE LINKER:--undefined=avcodec_license)
  endif()
  install(TARGETS melstream_libav LIBRARY DESTINATION melstream COMPONENT python)
endif()
