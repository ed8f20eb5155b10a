# Toolchain file for macOS with zig. MELS_ZIG is the program, MELS_ARCH is aarch64 or x86_64, and MELS_SYSROOT is a folder
# with the headers of other libraries; tools/test-macos makes one.
set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_SYSTEM_VERSION 20) # macOS 11, the first for Arm
set(CMAKE_SYSTEM_PROCESSOR ${MELS_ARCH})
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES MELS_ZIG MELS_ARCH MELS_SYSROOT)

set(CMAKE_C_COMPILER ${MELS_ZIG} cc -target ${MELS_ARCH}-macos.11.0)
set(CMAKE_C_ARCHIVE_CREATE "\"${MELS_ZIG}\" ar --format=darwin qcs <TARGET> <OBJECTS>")
set(CMAKE_C_ARCHIVE_FINISH "")
# CMake insists on this tool, but only installing would call it.
set(CMAKE_INSTALL_NAME_TOOL false)

set(CMAKE_FIND_ROOT_PATH ${MELS_SYSROOT})
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
list(APPEND CMAKE_PREFIX_PATH /)
set(ENV{PKG_CONFIG_LIBDIR} ${MELS_SYSROOT}/pkgconfig)
