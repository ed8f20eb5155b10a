# The Python package's extension. A wheel holds the install component "python": the extension, the command, and
# the GPU back end where it is built.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})

# The buffer protocol joined the stable ABI in 3.11, so for 3.10 the extension is tied to that version.
if(SKBUILD_SABI_VERSION)
  set(stable_abi USE_SABI ${SKBUILD_SABI_VERSION})
endif()
file(GLOB sources CONFIGURE_DEPENDS native/*.c)
python_add_library(melstream_python MODULE WITH_SOABI ${stable_abi} ${sources})
set_target_properties(melstream_python PROPERTIES OUTPUT_NAME _native)
target_link_libraries(melstream_python PRIVATE melstream_static)
# Python's type slots hold functions as void pointers, which ISO C forbids.
target_compile_options(melstream_python PRIVATE -Wno-pedantic)
# Export nothing of the library or FFTW, so that no other copy in the process, such as torch's MKL, can stand in.
target_link_options(melstream_python PRIVATE LINKER:--exclude-libs,ALL)

add_custom_target(melstream_wheel DEPENDS melstream_python)
install(TARGETS melstream_python LIBRARY DESTINATION melstream COMPONENT python)
if(TARGET melstream_cli AND SKBUILD_SCRIPTS_DIR)
  add_dependencies(melstream_wheel melstream_cli)
  install(TARGETS melstream_cli RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
endif()
if(TARGET melstream_cuda)
  add_dependencies(melstream_wheel melstream_cuda)
  # cuFFT comes from the toolkit, or from the packages that torch installs beside this one.
  set_target_properties(melstream_cuda PROPERTIES INSTALL_RPATH "$ORIGIN/../nvidia/cu13/lib;$ORIGIN/../nvidia/cufft/lib")
  install(TARGETS melstream_cuda LIBRARY DESTINATION melstream COMPONENT python NAMELINK_SKIP)
endif()
if(TARGET melstream_libav)
  add_dependencies(melstream_wheel melstream_libav)
  install(TARGETS melstream_libav LIBRARY DESTINATION melstream COMPONENT python)
endif()
