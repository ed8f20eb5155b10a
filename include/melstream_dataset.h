/* Data sets: folders, lists, Kaldi's segments, manifests and tar shards, read as requests with ids and fields. It is
 * part of libmelstream, and is the way in which the command and Python find their inputs. docs/manifests.md has the
 * rules.
 *
 *     static mels_status take(void *user, const mels_item *item, mels_error *error) {
 *         ... unless item->problem is set, give item->request to mels_engine_run ...
 *     }
 *
 *     mels_dataset_input input = {.size = sizeof input, .kind = MELS_INPUT_MANIFEST, .path = "train.jsonl"};
 *     mels_dataset_spec spec = {.size = sizeof spec, .inputs = &input, .input_count = 1, .take = take};
 *     mels_dataset_visit(&spec, NULL, &error);
 *
 * Memory does not depend on the number of items. Callbacks run on the calling thread, in the C locale, and what they
 * are given lasts until they return. In a build without decoding, both functions give MELS_ERR_UNSUPPORTED.
 */
#ifndef MELSTREAM_DATASET_H
#define MELSTREAM_DATASET_H

#include "melstream_request.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Items --------------------------------------------------------------------------------------------------- */

enum {
    MELS_INPUT_AUDIO,    /* a file, a folder that is searched, or by its name a tar shard */
    MELS_INPUT_LIST,     /* a path on each line, or Kaldi's "id path"; "-" is standard input */
    MELS_INPUT_MANIFEST, /* JSONL, CSV or TSV; "-" is standard input */
    MELS_INPUT_ANY       /* a manifest if it looks like one, and otherwise MELS_INPUT_AUDIO */
};

typedef struct mels_dataset_input {
    size_t size;
    const char *path;
    int64_t kind;  /* MELS_INPUT_ */
    double offset; /* these two as in a request, for a part of one audio file */
    double duration;
} mels_dataset_input;

/* Bits of mels_item.flags. */
enum {
    MELS_ITEM_NAMED = 1,  /* its id was given, and does not come from its path */
    MELS_ITEM_SHARD = 2,  /* a whole tar shard, for mels_shard_visit */
    MELS_ITEM_MEMBER = 4, /* a sample of a shard: each of its fields is [first byte, count of bytes] in that file */
    MELS_ITEM_UNREACHABLE = 8, /* its problem is only that its audio could not be opened */
    MELS_ITEM_IN_FOLDER = 16   /* it was found in a folder, whose items come in no particular order */
};

typedef struct mels_item {
    size_t size;
    const char *id;
    const char *fields;          /* the other columns as a JSON object, or "" */
    const mels_request *request; /* for a line that names no audio, its path is that of the file with the line */
    const char *problem;         /* why it cannot be used, with the file and the line; or NULL */
    const char *listed_in;       /* the list or manifest that names it, or NULL */
    int64_t line;                /* there, from 1 */
    const char *written;         /* the end of the request's path that was not put in front to find the file */
    uint64_t flags;              /* MELS_ITEM_ */
    size_t input;                /* the index of the input that it comes from; for a segment, their count */
} mels_item;

/* With a unit other than the first, a column "stop" is an end too, and an end counts for more than a duration. */
enum { MELS_TIME_USUAL, MELS_TIME_SECONDS, MELS_TIME_SAMPLES, MELS_TIME_MILLISECONDS };

/* Every string may be NULL. The command's flags of the same names set them, and messages call them by those. */
typedef struct mels_dataset_spec {
    size_t size;
    const mels_dataset_input *inputs;
    size_t input_count;
    const char *segments; /* Kaldi's file of that name. The lists then hold its recordings, and give no items. */
    const char *root;     /* ids that come from paths are the paths below this folder */

    const char *path_column;
    const char *id_column;
    const char *offset_column;
    const char *duration_column;
    const char *end_column;
    const char *channel_column;
    const char *columns;       /* the names of the columns, with commas between, for a table that has no header */
    const char *path_template; /* such as "wavs/{id}.wav", in place of a column of paths */
    const char *audio_root;    /* where a manifest's relative paths start */
    int64_t time_unit;         /* MELS_TIME_ */
    int64_t whole_files;       /* columns of times are fields like any others */

    int64_t open_shards;            /* give the samples of each shard, which must not be compressed, in its place */
    const mels_source_spec *source; /* NULL, or what the items' sources start from: a track, a raw format, temp_dir */

    void *user;
    /* A status other than MELS_OK ends the visit, and is returned. `error` is never NULL. */
    mels_status (*take)(void *user, const mels_item *item, mels_error *error);
    void (*warn)(void *user, const char *message); /* optional: something may have been meant otherwise */
    int (*cancelled)(void *user);                  /* optional: non-zero gives MELS_ERR_CANCELLED */
} mels_dataset_spec;

typedef struct mels_dataset_summary {
    size_t size;
    int64_t items;
    int64_t skipped;                /* entries of folders that are hidden or not audio */
    char doubt[MELS_MESSAGE_BYTES]; /* the first sign that an input is mistyped or out of reach, or "" */
} mels_dataset_summary;

/* Gives every item: the inputs in turn and then the segments, a file's items in its order, and a folder's in none. A
 * bad line is an item with a problem. A file that is no list or manifest at all gives MELS_ERR_CONFIG, and inputs with
 * no item at all MELS_ERR_FORMAT. `summary` may be NULL. */
MELS_API mels_status mels_dataset_visit(const mels_dataset_spec *spec, mels_dataset_summary *summary,
                                        mels_error *error);

/* ---- Tar shards ---------------------------------------------------------------------------------------------- */
/* As in WebDataset, members in a row whose names agree up to the first dot of their last part are one sample. The
 * library loads libarchive when it meets the first shard. */

enum {
    MELS_MEMBER_AUDIO, /* by its name */
    MELS_MEMBER_LABEL, /* any other file of a sample */
    MELS_MEMBER_LOOSE, /* a file of no sample, such as README. The "._" files of macOS are not even given. */
    MELS_MEMBER_FOLDER
};

typedef struct mels_member {
    size_t size;
    const char *name;    /* the archive's word, which must never be used as a path */
    const char *key;     /* of its sample, or "" */
    const char *field;   /* the rest of its name, in lower case */
    const char *problem; /* NULL, or why its whole sample cannot be used */
    int32_t kind;        /* MELS_MEMBER_ */
    int32_t starts_sample;
    int64_t
        is_main; /* the sample's audio, unless a later member is: KEY.flac, or else the first such as KEY.mix.flac */
    int64_t bytes;
    int64_t mtime;
    int64_t first_byte; /* of its content in the file; only without `reads_content` */
    /* Reads exactly the next `bytes` of its content; only with `reads_content`. An error is one of the whole shard. */
    mels_status (*read)(const struct mels_member *member, void *buffer, size_t bytes, mels_error *error);
    void *shard; /* the library's */
} mels_member;

typedef struct mels_shard_spec {
    size_t size;
    const char *path;
    int64_t reads_content; /* reads it all, and checks any compression; 0 skips from header to header */
    void *user;            /* it and the callbacks are as in mels_dataset_spec */
    mels_status (*take)(void *user, const mels_member *member, mels_error *error);
    void (*warn)(void *user, const char *message);
    int (*cancelled)(void *user);
} mels_shard_spec;

/* Gives every member in order. A shard that is not whole gives MELS_ERR_DAMAGED, which may show only at its end. */
MELS_API mels_status mels_shard_visit(const mels_shard_spec *spec, mels_error *error);

#ifdef __cplusplus
}
#endif

#endif
