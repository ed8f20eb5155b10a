# Programs that are compiled with the headers of earlier releases. tests/python/test_upgrades.py runs them.
add_executable(old_program old_program.c)
add_executable(old_program_0_2_0 old_program.c)
add_executable(old_cuts old_cuts.c)
target_compile_definitions(old_program_0_2_0 PRIVATE RELEASE_0_2_0)
foreach(program old_program old_program_0_2_0 old_cuts)
    target_link_libraries(${program} PRIVATE melstream)
endforeach()
