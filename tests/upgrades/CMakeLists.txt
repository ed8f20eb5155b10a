# tests/python/test_upgrades.py runs it.
add_executable(old_program old_program.c)
target_link_libraries(old_program PRIVATE melstream)
