mels_add_test(soak_rates SOURCES test_rates.c LIBRARIES mels_test_support mels_heap_counter LABELS plain)
if(NOT TARGET melstream-soak)
  return()
endif()

# Short forms of every scenario. Under a sanitizer they are shorter still, and `fork` is left out, because a sanitizer's
# own allocator may be locked at the moment of the fork.
function(add_soak name plain_count sanitized_count)
  if(MELS_SANITIZE)
    set(plain_count ${sanitized_count})
  endif()
  if(plain_count)
    add_test(NAME soak_${name} COMMAND melstream-soak --transforms ${plain_count} ${ARGN})
    set_tests_properties(soak_${name} PROPERTIES TIMEOUT 300)
    add_custom_target(test_soak_${name} DEPENDS melstream-soak) # every test has a target of this name
  endif()
endfunction()
add_soak(reuse 1000000 5000 --scenario reuse)
add_soak(reuse_resampled 5000 500 --scenario reuse --preset whisper --input-rate 44100 --threads 2)
add_soak(recreate 20000 1000 --scenario recreate --threads 2)
add_soak(churn 1000 100 --scenario churn --threads 2)
add_soak(files 1500 200 --scenario files --threads 2)
add_soak(endless 100 6 --scenario endless)
add_soak(fork 300 0 --scenario fork)
set_tests_properties(soak_recreate soak_churn soak_files PROPERTIES LABELS threads)

# The tool again, with a fault planted in every transform.
add_executable(soak_planted planted.c)
target_link_libraries(soak_planted PRIVATE mels_soak)
target_link_options(soak_planted PRIVATE LINKER:--wrap=mels_transform,--wrap=mels_transform_source,--wrap=mels_push
                                         LINKER:--wrap=mels_engine_transform_source)
mels_add_test(soak_tool SOURCES test_tool.c LIBRARIES mels_test_support LABELS plain)
if(TARGET test_soak_tool)
  add_dependencies(test_soak_tool soak_planted cuda_standin)
  target_compile_definitions(test_soak_tool PRIVATE PLANTED="$<TARGET_FILE:soak_planted>"
                                                    STANDIN_LIBRARY="$<TARGET_FILE:cuda_standin>"
                                                    SAMPLE="${PROJECT_SOURCE_DIR}/samples/speech.flac")
endif()
