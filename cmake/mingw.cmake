# Toolchain file for 64-bit Windows with Debian's mingw-w64. MELS_SYSROOT names a folder of libraries built with it;
# tools/test-windows makes one.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR AMD64)
set(CMAKE_C_COMPILER x86_64-w64-mingw32-gcc-posix)
set(CMAKE_RC_COMPILER x86_64-w64-mingw32-windres)
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES MELS_SYSROOT)

# Debian's compiler links the old msvcrt.dll. Python and MSVC use the Universal C Runtime, and descriptors and errno
# mean nothing across the two. The rest of the compiler's runtime is linked statically, so that no DLL has to be shipped.
execute_process(COMMAND ${CMAKE_C_COMPILER} -dumpspecs OUTPUT_VARIABLE specs)
string(REPLACE -lmsvcrt -lucrt specs "${specs}")
file(WRITE ${CMAKE_BINARY_DIR}/ucrt.specs "${specs}")
set(CMAKE_C_FLAGS_INIT -D_UCRT)
set(rename -Wl,--defsym=_setjmp=__intrinsic_setjmp) # mingw's threads ask for it by its old name
foreach(kind EXE SHARED MODULE)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT "-static ${rename} \"-specs=${CMAKE_BINARY_DIR}/ucrt.specs\"")
endforeach()

set(CMAKE_FIND_ROOT_PATH ${MELS_SYSROOT})
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
foreach(kind LIBRARY INCLUDE PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()
set(ENV{PKG_CONFIG_LIBDIR} ${MELS_SYSROOT}/lib/pkgconfig)
set(PKG_CONFIG_ARGN --static)

set(CMAKE_CROSSCOMPILING_EMULATOR wine)
