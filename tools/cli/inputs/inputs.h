/* The inputs of a run: the library's items, in the order of their ids. Those with one id then lie side by side, so
 * repeats and clashes show without an index. */
#ifndef MELS_CLI_INPUTS_H
#define MELS_CLI_INPUTS_H

#include "cli/base/arguments.h"
#include "cli/base/sorter.h"
#include "input.h"

/* Fill in the first part, and leave the rest zero. */
typedef struct cli_inputs {
    const cli_request *request;
    cli_fields *fields; /* NULL if they are not wanted */
    /* Optional. It is asked of one input after another, of any shard, until it says yes. */
    int (*is_usable)(const cli_request *request, const cli_input *input);

    mels_dataset_summary summary;
    int any_usable, any_there, any_missing; /* of the inputs of all shards */
    int64_t repeats;                        /* inputs that were named more than once */
    int64_t conflicts;                      /* and of those, the ones that had other fields */

    cli_sorter *sorter;
    int has_ahead;
    cli_input ahead, previous;
} cli_inputs;

/* Reads this shard's inputs. Close them even if this fails. */
mels_status mels_cli_inputs_open(cli_inputs *inputs, mels_error *error);
void mels_cli_inputs_close(cli_inputs *inputs);

/* While `has_ahead`. It gives each input once, and reports a repeat whose fields are thereby lost. */
mels_status mels_cli_inputs_next(cli_inputs *inputs, cli_input *input, mels_error *error);

#endif
