# The JavaScript package, in package/ of the build folder. The .wasm file stands alone, without emscripten's own
# JavaScript, so that one small module loads it in node, a page, a worker or an audio worklet.
set(package ${PROJECT_BINARY_DIR}/package)
add_executable(melstream_wasm binding.c)
target_link_libraries(melstream_wasm PRIVATE melstream_static)
target_compile_options(melstream_wasm PRIVATE -Wno-missing-prototypes)
target_link_options(melstream_wasm PRIVATE --no-entry -sSTANDALONE_WASM -sALLOW_MEMORY_GROWTH -sINITIAL_MEMORY=2MB
                                           -sTOTAL_STACK=256KB)
set_target_properties(melstream_wasm PROPERTIES OUTPUT_NAME melstream SUFFIX .wasm RUNTIME_OUTPUT_DIRECTORY ${package})

configure_file(package.json.in ${package}/package.json @ONLY)
foreach(file melstream.js job.js melstream.d.ts ../LICENSE)
  configure_file(${file} ${package}/ COPYONLY)
endforeach()

# The types of the presets and options come from the library's own lists.
find_program(MELS_NODE NAMES node nodejs REQUIRED)
add_custom_command(OUTPUT ${package}/options.d.ts
  COMMAND ${MELS_NODE} ${CMAKE_CURRENT_SOURCE_DIR}/write_types.mjs ${package}
  DEPENDS melstream_wasm write_types.mjs melstream.js
  VERBATIM)
add_custom_target(melstream_js ALL DEPENDS ${package}/options.d.ts)
