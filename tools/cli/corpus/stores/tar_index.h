/* The index beside an output shard: NAME.tar.jsonl. Its first line has the checksum of its shard, and each other line
 * says where a sample starts, which of its members holds the features, and how many of their frames are real. */
#ifndef MELS_CLI_TAR_INDEX_H
#define MELS_CLI_TAR_INDEX_H

#include "store.h"

typedef struct cli_tar_index {
    cli_appender out;
    char buffer[8 * MELS_PATH_BYTES];
} cli_tar_index;

/* These write it in the work folder. Whatever happens, discard `out.fd` afterwards. */
mels_status mels_cli_tar_index_begin(cli_tar_index *index, const cli_job_tools *tools, mels_error *error);
mels_status mels_cli_tar_index_add(cli_tar_index *index, int64_t start, const char *member, int64_t real_frames,
                                   mels_error *error);
mels_status mels_cli_tar_index_end(cli_tar_index *index, cli_record *record, mels_error *error);

/* An index shows by its first line that it is ours, so these need no record to vouch for an older one. */
mels_status mels_cli_tar_index_make_way(cli_job_tools *tools, const cli_record *record, mels_error *error);
mels_status mels_cli_tar_index_place(cli_job_tools *tools, const cli_record *record, mels_error *error);
mels_status mels_cli_tar_index_remove(cli_placer *placer, const cli_record *record, mels_error *error);

mels_status mels_cli_tar_index_check(const cli_folder *folder, const cli_record *record, cli_output_state *state,
                                     mels_error *error);

#endif
