/* The items of Kaldi's segments. */
#ifndef MELS_DATASET_SEGMENTS_H
#define MELS_DATASET_SEGMENTS_H

#include "dataset/lists/recordings.h"

mels_status mels_give_segments(mels_dataset *dataset, mels_recordings *recordings, mels_error *error);

#endif
