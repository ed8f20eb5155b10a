/* Finding the boxes of MP4, and their fields. Offsets count from the container's start. */
#ifndef MELS_DECODE_CONTAINERS_BOXES_H
#define MELS_DECODE_CONTAINERS_BOXES_H

#include "decode/decoder.h"

enum { MELS_BOX_HEADER = 8 };

/* A box's body, or what remains of it. */
typedef struct mels_box {
    int64_t at;
    int64_t end;
} mels_box;

/* With the header; 0 if these bytes are no box, or one that runs to the end of the file. */
int64_t mels_box_bytes(const uint8_t *head);

/* Finds the next box with this name of four letters, and moves `*parent` past it. */
bool mels_box_next(const mels_opening *opening, mels_box *parent, const char *name, mels_box *found);

/* The first box at a path such as "mdia/hdlr", or an empty one. */
mels_box mels_box_find(const mels_opening *opening, mels_box parent, const char *path);

/* The number of four bytes at `offset` in a box, or 0. */
int64_t mels_box_field(const mels_opening *opening, mels_box within, int64_t offset);

#endif
