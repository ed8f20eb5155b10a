/* Settings from the text of their file. */
#ifndef MELS_CONFIG_LOAD_H
#define MELS_CONFIG_LOAD_H

#include "melstream.h"

/* As mels_config_load, but its messages name no file. */
mels_status mels_config_parse(mels_config *config, const char *text, const char *const *given, mels_loaded **loaded,
                              mels_error *error);

#endif
