mels_add_test(settings_files SOURCES test_files.c LIBRARIES mels_test_support)
mels_add_test(settings_rules SOURCES test_rules.c LIBRARIES mels_test_support)
