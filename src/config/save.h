/* What writing and reading a settings file must agree on. */
#ifndef MELS_CONFIG_SAVE_H
#define MELS_CONFIG_SAVE_H

/* Raise it only for a file that an earlier release would misread. A new option or member needs no new version. */
enum { MELS_SETTINGS_VERSION = 1 };

#endif
