/* The items of a tar shard. */
#ifndef MELS_DATASET_SAMPLES_H
#define MELS_DATASET_SAMPLES_H

#include "dataset/entries.h"

/* Gives the data set's entry; or, if that is a shard and the caller asks for it, each of its samples. */
mels_status mels_give_file_or_shard(mels_dataset *dataset, mels_error *error);

#endif
