/* Looking at paths, and listing folders. A function that returns an int gives 0 or an errno value. */
#ifndef MELS_OS_PATHS_H
#define MELS_OS_PATHS_H

#include "text/text.h"

#include <stdbool.h>

typedef enum mels_path_kind { MELS_PATH_FILE, MELS_PATH_FOLDER, MELS_PATH_LINK, MELS_PATH_SPECIAL } mels_path_kind;

typedef struct mels_path_facts {
    mels_path_kind kind;
    uint64_t device, number; /* together they tell one file from all others */
} mels_path_facts;

/* Follows links. */
int mels_path_look(const char *path, mels_path_facts *facts);

/* A link to nothing exists too. */
bool mels_path_exists(const char *path);

/* The absolute path, with all links followed. */
int mels_path_real(const char *path, char real[MELS_PATH_BYTES]);

/* Turns the system's separators into "/". */
void mels_path_use_slashes(char *path);

/* The user's home folder, or NULL. */
const char *mels_path_home(void);

typedef struct mels_listing mels_listing;

int mels_listing_open(const char *folder, mels_listing **listing);
void mels_listing_close(mels_listing *listing);

/* `*name` lasts until the next call, and is NULL at the end. Links are not followed. */
int mels_listing_next(mels_listing *listing, const char **name, mels_path_kind *kind);

#endif
