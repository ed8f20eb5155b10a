/* The files, folders and manifests that a run was given, to tell whether audio has left the corpus. */
#ifndef MELS_CLI_OPERANDS_H
#define MELS_CLI_OPERANDS_H

#include "ledger.h"

typedef struct cli_operands {
    char **paths; /* absolute, and sorted */
    size_t count;
} cli_operands;

/* Close the operands even if this fails. */
mels_status mels_cli_operands_open(cli_operands *operands, const cli_request *request, const cli_ledger *ledger,
                                   mels_error *error);
void mels_cli_operands_close(cli_operands *operands);

/* For a record that none of this run's inputs replaces. */
int mels_cli_has_left_the_corpus(const cli_operands *operands, const cli_record *record);

#endif
