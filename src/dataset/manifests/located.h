/* The items of a manifest: its rows, with their audio found and their times in seconds. */
#ifndef MELS_DATASET_LOCATED_H
#define MELS_DATASET_LOCATED_H

#include "dataset/entries.h"

#include <stdbool.h>

mels_status mels_give_manifest(mels_dataset *dataset, const char *path, mels_error *error);

/* Tells a manifest from audio, a folder or a shard: by its name where that says, and otherwise by its first line. */
bool mels_is_manifest(const mels_dataset *dataset, const char *path);

#endif
