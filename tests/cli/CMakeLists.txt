# The rest of this folder runs the command itself, under pytest.
if(TARGET mels_cli)
  mels_add_test(cli_verdict SOURCES test_verdict.c LIBRARIES mels_cli mels_test_support)
endif()
