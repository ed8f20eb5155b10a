/* The items of a list. */
#ifndef MELS_DATASET_LISTED_H
#define MELS_DATASET_LISTED_H

#include "dataset/lists/recordings.h"

/* With `recordings`, they go there and not to the caller. */
mels_status mels_give_listed(mels_dataset *dataset, const char *path, mels_recordings *recordings, mels_error *error);

#endif
